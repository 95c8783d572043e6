"""The HTML report: one file that needs no other, and no network."""

import math
from base64 import b64encode

from ..._version import __version__
from ..results import Results
from ..statistics import RESAMPLES, Column, median_seconds
from .crops import comparisons
from .plots import plot
from .summary import caption, with_rank
from .verdicts import LEVEL, verdict


def render(template: str, **values: object) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["embedded"] = _embedded
    environment.tests["finite"] = math.isfinite
    return environment.get_template(template).render(**values)


def as_html(results: Results, columns: list[Column]) -> str:
    return render(
        "page.html",
        version=__version__,
        title=results.dataset.resolve().name,
        results=results,
        columns=columns,
        ranked=with_rank(columns),
        level=LEVEL,
        verdicts=[(column, verdict(column)) for column in columns],
        caption=caption(results, columns),
        resamples=RESAMPLES,
        seconds=median_seconds(results),
        plots=[(column, plot(column)) for column in columns if column.scenes],
        comparisons=comparisons(results, columns),
    )


def _embedded(picture: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{b64encode(picture).decode()}"
