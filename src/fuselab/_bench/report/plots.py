"""Each metric's score on every image, as a plot."""

import io
import textwrap
import warnings
from itertools import zip_longest

import numpy as np

from ..._core.text import one_line
from ..statistics import Column

# Okabe and Ito's colours, which people with colour blindness can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000")
_MARKERS = "osD^vP"
_MOST_NAMES = 40
_NAME_LENGTH = 18
_LEGEND_LENGTH = 100  # characters in a line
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
        labels = [textwrap.fill(one_line(method), _LEGEND_LENGTH - 10) for method in column.cells]
        across = max(1, _LEGEND_LENGTH // (8 + max(map(len, labels))))
        key = 0.18 * sum(1 + label.count("\n") for label in labels[::across]) + 0.1
        below = key + (0.95 if named else 0.45)  # inches, as is the rest
        height = below + 2.2
        figure = Figure(figsize=(6.4, height))
        axes = figure.add_axes((0.11, below / height, 0.87, 2.1 / height))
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
            names = short_names([column.scenes[index].name for index in order])
            axes.set_xticks(places, names, rotation=50, ha="right", rotation_mode="anchor", size=7)
        else:
            axes.set_xlabel("Scenes")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#e5e5e5")
        figure.legend(lines, labels, loc="lower center", ncols=across, frameon=False)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def _shared(names: list[str]) -> int:
    """How many characters they all start with."""
    places = enumerate(zip_longest(*names))
    return next((index for index, letters in places if len(set(letters)) > 1), 0)


def short_names(names: list[str]) -> list[str]:
    """Short enough for an axis. Long ones lose what all of them share, and none become alike."""
    start = _shared(names)
    end = _shared([name[start:][::-1] for name in names])
    shortened: list[str] = []
    for name in names:
        short = name
        if len(name) > _NAME_LENGTH:
            first, last = max(0, start - 4), min(len(name), len(name) - end + 4)
            short = "…" * (first > 0) + name[first:last] + "…" * (last < len(name))
        if len(short) > _NAME_LENGTH:
            short = f"{short[:8]}…{short[-9:]}"
        shortened.append(one_line(short))
    return [
        f"{short} ({shortened[: index + 1].count(short)})" if shortened.count(short) > 1 else short
        for index, short in enumerate(shortened)
    ]
