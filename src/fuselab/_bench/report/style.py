"""How the tables are laid out."""

import re
from dataclasses import dataclass

from ..._core.errors import Advice, FuselabError
from ..._core.options import check_choice

LAYOUTS = ("auto", "rows", "columns")
_MOST_DECIMALS = 10


@dataclass(frozen=True, kw_only=True)
class TableStyle:
    """``fuselab.bench`` describes each."""

    booktabs: bool = False
    caption: str | None = None
    label: str | None = None
    methods_as: str = "auto"
    decimals: int | None = None
    time_column: bool = False

    def __post_init__(self) -> None:
        if self.label and not re.fullmatch(r"[\w:./+ -]+", self.label, re.ASCII):
            raise FuselabError(
                f"{self.label!r} cannot be a LaTeX label", "use letters, digits and :._-"
            )
        check_choice(self.methods_as, LAYOUTS, "table layout")
        if isinstance(self.decimals, float) or self.decimals not in (
            None,
            *range(_MOST_DECIMALS + 1),
        ):
            raise FuselabError(
                f"a table cannot have {self.decimals!r} decimals",
                Advice(f"give {{decimals}} a whole number from 0 to {_MOST_DECIMALS}"),
            )
