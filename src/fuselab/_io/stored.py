"""Reading and writing the versioned JSON files that users keep."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from .._core.errors import FuselabError, Remedy
from .output import Drafts

_MOST_MEGABYTES = 64


class Versioned(msgspec.Struct):
    version: Annotated[int, msgspec.Meta(ge=1)]


Stored = TypeVar("Stored", bound=Versioned)


def read_stored(
    path: Path, forms: Mapping[int, type[Stored]], kind: str, *remedies: Remedy
) -> Stored:
    """Read a file in the form of its version. ``kind`` says what the file should have been."""
    try:
        if path.stat().st_size > _MOST_MEGABYTES * 2**20:
            raise FuselabError(f"{path}: is over {_MOST_MEGABYTES} MB, so not {kind}", *remedies)
        text = path.read_text(encoding="utf-8-sig")
        # Not strictly: MATLAB and others write every number as a float.
        if (
            version := msgspec.json.decode(text, type=Versioned, strict=False).version
        ) not in forms:
            raise FuselabError(
                f"{path}: has format version {version}, and this fuselab reads up to {max(forms)}",
                "upgrade fuselab",
            )
        return msgspec.json.decode(text, type=forms[version], strict=False)
    except OSError as error:
        raise FuselabError(f"{path}: {error.strerror}", "check the path") from error
    except UnicodeDecodeError as error:
        raise FuselabError(f"{path}: is not UTF-8 text", f"give {kind}, saved as UTF-8") from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise FuselabError(f"{path}: is not {kind} ({error})", *remedies) from error


def write_stored(drafts: Drafts, path: Path, stored: Versioned, *, indent: int = 2) -> None:
    """Write JSON, and wait until the disk holds it."""
    with drafts.create(path) as temporary, temporary.open("wb") as file:
        file.write(msgspec.json.format(msgspec.json.encode(stored), indent=indent) + b"\n")
        file.flush()
        os.fsync(file.fileno())
