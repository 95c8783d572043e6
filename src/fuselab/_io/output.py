"""Creating output files so that a failure leaves nothing behind and loses nothing."""

import atexit
import errno
import os
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Self

from .._core.errors import Advice, FuselabError
from .formats.ome_zarr import is_zarr
from .ownership import Inputs, Ownership, check_own_store

_TEMPORARY = ".fuselab-*.tmp"
_ABANDONED_SECONDS = 24 * 3600
_REMOVALS = 20
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_MAY_BE_OPEN = (5, 32)  # Windows' "access denied" and "sharing violation"
_OVERWRITE = Advice("use {overwrite}", overwrite=True)

_unfinished: set[Path] = set()


def check_output(path: Path, *, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse an output that cannot or must not be written. Call it before the slow work."""
    Drafts(overwrite=overwrite, inputs=inputs).check(path)


def check_folder(path: Path) -> None:
    """The same for a folder to write into, which need not exist yet."""
    _check_writable(path, path.absolute())


def _check_writable(path: Path, wanted: Path) -> None:
    folder = next(place for place in (wanted, *wanted.parents) if place.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise FuselabError(f"{path}: {folder} is not a writable folder", "choose another")


class Drafts:
    """The outputs of one job. They get their names together, and only if the block succeeds.

    ``inputs`` are never replaced, nor are those of ``other_jobs``. Another existing file is, only
    with ``overwrite``, or if ``ownership`` shows that this job wrote it and that it is unchanged.
    ``overwrite`` replaces a folder only if fuselab wrote all of it.
    """

    def __init__(
        self,
        *,
        overwrite: bool,
        inputs: Iterable[Path] = (),
        other_jobs: Inputs | None = None,
        ownership: Ownership | None = None,
    ) -> None:
        self._overwrite, self._ownership = overwrite, ownership
        self._inputs, self._other_jobs = Inputs(inputs), other_jobs
        self._written: dict[Path, Path] = {}
        self._retired: set[Path] = set()
        self._checked: set[Path] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                self._publish()
        finally:
            _discard(self._written)

    def protect(self, inputs: Iterable[Path]) -> None:
        self._inputs.add(inputs)

    def check(self, path: Path) -> None:
        """Refuse now, before the slow work, what would be refused at the end."""
        if path.is_dir():
            if path.suffix.lower() != ".zarr" or not is_zarr(path):
                raise FuselabError(f"{path}: is a folder", "give a file name")
        elif path.exists() and not path.is_file():  # renaming would replace the device itself
            raise FuselabError(
                f"{path}: is a device or a pipe", "give the name of an ordinary file"
            )
        for inputs in filter(None, (self._inputs, self._other_jobs)):
            inputs.check(path)
        if path not in self._checked:
            self._check_replaceable(path)
        _check_writable(path, path.absolute().parent)
        self._checked.add(path)  # the check reads the whole file, so it is repeated only at the end

    def _check_replaceable(self, path: Path) -> None:
        if path.is_dir():
            if self._ownership and self._ownership.owns(path):
                return
            check_own_store(path)
        if not self._is_foreign(path):
            return
        if not self._ownership:
            raise FuselabError(f"{path}: already exists", "choose another name", _OVERWRITE)
        raise FuselabError(
            f"{path}: exists, and is not as this job left it: it was edited, or made from "
            "other sources",
            "move it away",
            _OVERWRITE,
        )

    def _is_foreign(self, path: Path) -> bool:
        """Whether a file is in the way that may not be replaced."""
        if self._overwrite or not path.exists():
            return False
        return not (self._ownership and self._ownership.owns(path))

    def retire(self, path: Path) -> None:
        """Remove an earlier run's file at the end, unless it is written anew."""
        self.check(path)
        self._retired.add(path)

    @property
    def written(self) -> list[Path]:
        return list(self._written.values())

    @contextmanager
    def create(self, path: Path) -> Iterator[Path]:
        """Give a temporary name to write ``path``'s contents to, as a file or as a Zarr folder."""
        self.check(path)
        with _naming_write_failures(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            _sweep(path.parent.absolute())
            temporary = _temporary_beside(path)
            _unfinished.add(temporary)
            try:
                yield temporary
                self._written[temporary] = path
            except BaseException:
                _discard([temporary])
                _unfinished.add(temporary)  # zarr's threads outlive its call, and may write on
                raise

    def write_bytes(self, path: Path, content: bytes | memoryview) -> None:
        with self.create(path) as temporary:
            temporary.write_bytes(content)

    def _publish(self) -> None:
        self._checked.clear()
        for path in {*self.written, *self._retired}:
            self.check(path)
        if self._ownership:
            self._ownership.claim(self._written)
        for path in self._retired.difference(self.written):
            with _naming_write_failures(path):
                path.unlink(missing_ok=True)
        for temporary, path in self._written.items():
            with _naming_write_failures(path):
                _put_in_place(temporary, path)
        if self._ownership:
            self._ownership.settle(self.written)


def _temporary_beside(path: Path) -> Path:
    return path.with_name(_TEMPORARY.replace("*", secrets.token_hex(6)))


def _put_in_place(temporary: Path, path: Path) -> None:
    """No system renames a folder over another, so the old one steps aside first."""
    if not (temporary.is_dir() and os.path.lexists(path)):
        temporary.replace(path)
        return
    old = _temporary_beside(path)
    try:
        path.rename(old)
        temporary.rename(path)
    finally:
        if os.path.lexists(path):
            _unfinished.add(old)
            _discard([old])
        else:
            old.rename(path)


def _remove(temporary: Path) -> None:
    if temporary.is_dir() and not temporary.is_symlink():
        shutil.rmtree(temporary)
    else:
        temporary.unlink()


@atexit.register  # by then Python has waited for every pool of threads
def discard_unfinished() -> None:
    """For a process that is about to end."""
    _discard(_unfinished.copy())


def _discard(temporaries: Iterable[Path]) -> None:
    for temporary in temporaries:
        for _ in range(_REMOVALS):  # a folder may still be filling
            if not os.path.lexists(temporary):  # renamed, or never made
                break
            with suppress(OSError):  # on Windows it may still be open
                _remove(temporary)
        _unfinished.discard(temporary)


@lru_cache(maxsize=256)
def _sweep(folder: Path) -> None:
    """Remove what killed runs left behind. A recent file may be another run's, under way."""
    for temporary in folder.glob(_TEMPORARY):
        with suppress(OSError):
            if time.time() - temporary.stat().st_mtime > _ABANDONED_SECONDS:
                _remove(temporary)


@contextmanager
def _naming_write_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "free some space, or write" if error.errno in _NO_ROOM else "write"
        if getattr(error, "winerror", None) in _MAY_BE_OPEN and path.exists():
            remedy = "close any program that has it open, or write"
        raise FuselabError(
            f"{path}: cannot be written ({error.strerror or error})", f"{remedy} elsewhere"
        ) from error
