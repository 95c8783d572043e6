"""Each metric's score on every image, as a plot."""

import io
import warnings

import numpy as np

from ..._core.text import one_line
from ..statistics import Column

# Okabe and Ito's colours, which people with colour blindness can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000")
_MARKERS = "osD^vP"
_MOST_NAMES = 40
_NAME_LENGTH = 18
# Names are text for the browser to draw, never mathematics; a fixed salt keeps the bytes fixed.
_STYLE = {"svg.fonttype": "none", "text.parse_math": False, "svg.hashsalt": "0", "font.size": 8}


def plot(column: Column) -> bytes:
    """SVG. The scenes are in order of their mean score, so that the methods' lines stay apart."""
    from matplotlib import style
    from matplotlib.figure import Figure

    order = np.argsort(column.values.mean(axis=0), kind="stable")
    places, named = np.arange(1, len(order) + 1), len(order) <= _MOST_NAMES
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has its own fonts
        figure = Figure(figsize=(6.4, 3))
        axes = figure.add_axes((0.09, 0.27 if named else 0.15, 0.7, 0.7 if named else 0.82))
        lines = [
            axes.plot(
                places,
                values[order],
                color=_COLOURS[index % len(_COLOURS)],
                marker=_MARKERS[index % len(_MARKERS)],
                markevery=1 if named else len(order) // 10,
                markersize=3,
                linewidth=0.8,
            )[0]
            for index, values in enumerate(column.values)
        ]
        if named:
            names = [_short(column.scenes[index].name) for index in order]
            axes.set_xticks(places, names, rotation=50, ha="right", rotation_mode="anchor", size=7)
        else:
            axes.set_xlabel("Scenes")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#e5e5e5")
        labels = [_short(method) for method in column.cells]
        figure.legend(lines, labels, loc="upper left", bbox_to_anchor=(0.79, 1), frameon=False)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def _short(name: str) -> str:
    return one_line(name if len(name) <= _NAME_LENGTH else f"{name[:8]}…{name[-9:]}")
