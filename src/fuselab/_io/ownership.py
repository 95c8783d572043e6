"""Knowing which files a job wrote itself, and that nobody has changed them since."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path


class Ownership:
    """A job's claims: for each file, the digests of the contents that the job gave it.

    A file is claimed before it is renamed into place. So wherever a run is killed, the job knows
    both the old contents and the new ones, and never takes anything else for its own.
    """

    def __init__(self, claims: Mapping[Path, list[str]] | None = None) -> None:
        self.claims = dict(claims or {})

    def owns(self, path: Path) -> bool:
        digests = self.claims.get(place_of(path))
        return bool(
            digests and (path.is_file() or path.is_dir()) and content_digest(path) in digests
        )

    def claim(self, drafts: Mapping[Path, Path]) -> None:
        """Take note of temporary files, and of the names that they are about to get."""
        for temporary, path in drafts.items():
            self.claims.setdefault(place_of(path), []).append(content_digest(temporary))

    def settle(self, paths: Iterable[Path]) -> None:
        """Once files are in place, their earlier contents are no longer the job's to replace."""
        for path in paths:
            del self.claims[place_of(path)][:-1]


def place_of(path: Path) -> Path:
    """One spelling for all the ways to reach a name. A link under that name is not followed."""
    return path.parent.resolve() / path.name


def content_digest(path: Path) -> str:
    """Dates do not show every edit: tools restore them, and some disks keep them to 2 seconds."""
    if path.is_dir():  # an OME-Zarr image
        files = sorted(filter(Path.is_file, path.rglob("*")))
        listing = [(file.relative_to(path).as_posix(), content_digest(file)) for file in files]
        return hashlib.sha256(ascii(listing).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
