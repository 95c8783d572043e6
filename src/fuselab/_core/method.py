"""A row in a table of fusion methods."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from .arrays import size_text
from .errors import FuselabError
from .options import Options

Fuse = TypeVar("Fuse")


@dataclass(frozen=True)
class Method(Generic[Fuse]):
    fuse: Fuse
    options: type[Options]
    summary: str
    megapixels: int | None = None
    """A limit below that of any image, which keeps a hungry method within about 8 GB."""

    def check_size(self, shape: tuple[int, ...], name: str) -> None:
        if self.megapixels and shape[0] * shape[1] > self.megapixels * 1e6:
            raise FuselabError(
                f"{name}: is {size_text(shape)}, past this method's {self.megapixels} megapixels",
                "use the default method, or smaller images",
            )
