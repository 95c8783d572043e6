"""A Zarr array's folder, read so that a chunk that is lost differs from one never written.

Importing this module imports zarr.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Iterable
from pathlib import Path
from typing import NoReturn

from zarr.abc.store import ByteRequest, RangeByteRequest, Store
from zarr.core.buffer import Buffer, BufferPrototype
from zarr.storage import LocalStore

from ..._core.errors import FuselabError


def lost_chunks(store: object) -> FuselabError:
    return FuselabError(
        f"{store}: some of its chunks vanished while it was in use",
        "check that its drive is still connected, and start again",
    )


class ListedStore(Store):
    """zarr fills in any chunk that it cannot find. Here the files listed at the start must stay.

    It does not extend ``LocalStore``, whose short cuts would bypass ``get``.
    """

    supports_writes = supports_deletes = False
    supports_listing = True

    def __init__(self, folder: Path, name: object) -> None:
        super().__init__(read_only=True)
        self._folder, self._name = folder, name
        self._local = LocalStore(folder, read_only=True)
        self.keys = frozenset(
            Path(parent, file).relative_to(folder).as_posix()
            for parent, _, files in os.walk(folder, onerror=_reraise, followlinks=True)
            for file in files
        )

    def __eq__(self, other: object) -> bool:
        return self is other

    async def get(
        self, key: str, prototype: BufferPrototype, byte_range: ByteRequest | None = None
    ) -> Buffer | None:
        if key not in self.keys:
            return None
        try:
            size = (self._folder / key).stat().st_size
        except OSError as error:
            raise lost_chunks(self._name) from error
        if size < (max(byte_range.end, 1) if isinstance(byte_range, RangeByteRequest) else 1):
            raise EOFError(f"{key} is incomplete")
        if (data := await self._local.get(key, prototype, byte_range)) is None:
            raise lost_chunks(self._name)
        return data

    async def get_partial_values(
        self, prototype: BufferPrototype, key_ranges: Iterable[tuple[str, ByteRequest | None]]
    ) -> "list[Buffer | None]":
        return await asyncio.gather(*(self.get(key, prototype, part) for key, part in key_ranges))

    async def exists(self, key: str) -> bool:
        return key in self.keys

    async def set(self, key: str, value: Buffer) -> None:
        raise PermissionError("an input is never written")

    async def delete(self, key: str) -> None:
        raise PermissionError("an input is never written")

    def list(self) -> AsyncIterator[str]:
        return self._local.list()

    def list_prefix(self, prefix: str) -> AsyncIterator[str]:
        return self._local.list_prefix(prefix)

    def list_dir(self, prefix: str) -> AsyncIterator[str]:
        return self._local.list_dir(prefix)


def _reraise(error: OSError) -> NoReturn:
    raise error
