"""Dropped files, on their way into the recent work. None outlasts the viewer."""

import os
import secrets
import shutil
from collections.abc import AsyncIterator
from pathlib import Path, PureWindowsPath

import psutil

from .._core.errors import FuselabError
from .wording import COPIES

_SPARE_DISK = 2**30  # uploads must leave this much free


def check_plain_name(name: str) -> None:
    if not name or PureWindowsPath(name).name != name or name.startswith(".") or "\0" in name:
        raise FuselabError(f"{name}: is not a plain file name")


class Incoming:
    def __init__(self, home: Path) -> None:
        self._own = home / "incoming" / str(os.getpid())
        for other in self._own.parent.glob("*/"):  # what a killed viewer left
            if other.name.isdecimal() and not psutil.pid_exists(int(other.name)):
                shutil.rmtree(other, ignore_errors=True)
        self.clear()

    def clear(self) -> None:
        shutil.rmtree(self._own, ignore_errors=True)
        self.folder = self._own / f"{COPIES}{secrets.token_hex(6)}"

    async def receive(self, name: str, size: int | None, chunks: AsyncIterator[bytes]) -> None:
        """``name`` may begin with the folders that the file was dropped in."""
        for part in name.split("/"):
            check_plain_name(part)
        path = self.folder / name
        if path.exists():
            raise FuselabError(f"{name}: two files have this name", "rename one")
        path.parent.mkdir(parents=True, exist_ok=True)
        if size is None or size >= shutil.disk_usage(self.folder).free - _SPARE_DISK:
            raise FuselabError(
                f"{name}: there is no room for a copy in {self._own.parent}, which needs "
                f"{((size or 0) + _SPARE_DISK) / 1e9:.1f} GB free",
                "delete some recent work",
                "drop fewer files",
            )
        with path.open("xb") as file:
            async for chunk in chunks:
                file.write(chunk)
