"""What the build and the loader must agree on. The build runs this file by itself."""

import zlib
from pathlib import Path


def library_name(system: str) -> str:
    """Not a name that Python would take for one of its own extension modules."""
    return "libfuselab" + {"win32": ".dll", "darwin": ".dylib"}.get(system, ".so.0")


def source_digest(folder: Path) -> str:
    sources = sorted([*folder.glob("*.cpp"), *folder.glob("*.h")], key=lambda file: file.name)
    return f"{zlib.crc32(''.join(file.read_text('utf-8') for file in sources).encode()):08x}"
