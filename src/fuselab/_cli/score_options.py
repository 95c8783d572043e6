"""Options of the commands that score. They are apart so that the others load no metric."""

from typing import Annotated

from .._core.errors import FuselabError
from ..metrics._conventions import CONVENTIONS
from ..metrics._targets import Percentile
from .shared import option

TargetPercentile = Annotated[
    str, option("X|auto", "TBC: the infrared percentile at which the target begins.")
]
Convention = Annotated[
    str, option("NAME", f"Whose definitions to follow: {', '.join(CONVENTIONS)}.")
]


def parse_percentile(text: str) -> Percentile:
    try:
        return "auto" if text.lower() == "auto" else float(text)
    except ValueError:
        raise FuselabError(f"--percentile {text}: give a number such as 98, or auto") from None
