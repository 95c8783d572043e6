"""The names of metrics as papers print them, in text or in LaTeX."""

import re

from ._table import ALIASES, METRICS

# LaTeX's font commands and markup, spaces, and hyphens as they are copied from a PDF.
_DECORATION = re.compile(r"\\(math|text)[a-z]*|\\rm|[\s_^{}$/\\\u2010-\u2015\u2212-]")
_NAMES = {name.replace("_", ""): name for name in (*METRICS, *ALIASES)} | {
    "entropy": "en",
    "nmi": "qnmi",
    "qmi": "qnmi",
    "qncie": "ncie",
    "std": "sd",
}


def metric_name(spelling: str) -> str:
    """The name that ``fuselab list`` shows. An unknown one is returned as it was typed."""
    return _NAMES.get(_DECORATION.sub("", spelling.lower()), spelling.strip())
