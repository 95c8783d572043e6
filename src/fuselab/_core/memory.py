"""Refusing a job that cannot fit in memory, before any of its work is done."""

import sys
from pathlib import Path

from .errors import FuselabError

_ALWAYS_TRIED = 1e9  # bytes
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def check_memory(needed: float, name: str) -> None:
    if needed > _ALWAYS_TRIED and needed > (free := available_memory()):
        raise FuselabError(
            f"{name}: needs about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free",
            "close other programs, or crop the frames or scale them down",
        )


def available_memory() -> float:
    """In bytes, counting swap, and within the limits of this process and its container."""
    import psutil

    limits = [psutil.virtual_memory().available + psutil.swap_memory().free]
    if sys.platform == "linux":
        process = psutil.Process()
        if (addresses := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            limits.append(addresses - process.memory_info().vms)
        if _CONTAINER_LIMIT.exists() and (stated := _CONTAINER_LIMIT.read_text().strip()) != "max":
            limits.append(int(stated))
    return float(max(min(limits), 0))
