"""``fuselab list``."""

from collections.abc import Iterator, Mapping
from typing import Any

import typer

from .._baselines.table import BASELINES
from .._core.method import Method
from .._core.options import describe_options
from .._stack.methods import DEFAULT_STACK_METHOD, STACK_METHODS
from .._thermal.methods import DEFAULT_THERMAL_METHOD, THERMAL_METHODS
from ..metrics._conventions import CONVENTIONS
from ..metrics._table import ALIASES, METRICS


def command() -> None:
    """Show the methods with their options, the metrics and the conventions.

    Example: fuselab list
    """
    lines = [*_methods("Stack", STACK_METHODS, DEFAULT_STACK_METHOD), ""]
    own = {name: method for name, method in THERMAL_METHODS.items() if name not in BASELINES}
    lines += _methods("Thermal", own, DEFAULT_THERMAL_METHOD)
    lines.append(f"  And as above: {' '.join(name for name in THERMAL_METHODS if name not in own)}")
    lines += ["", "Metrics (--metrics)"]
    for name, metric in METRICS.items():
        direction = "" if metric.higher_is_better else " (lower is better)"
        lines.append(f"  {name:<10}{metric.summary}{direction}")
    lines += [f"  {alias:<10}Another name for {name}" for alias, name in ALIASES.items()]
    lines += ["", "Conventions (--convention)"]
    for name, convention in CONVENTIONS.items():
        lines.append(f"  {name:<10}{convention.summary}")
        if len(convention.options) < len(METRICS):
            lines.append(f"{'':<12}{' '.join(key for key in METRICS if key in convention.options)}")
    typer.echo("\n".join(lines))


def _methods(kind: str, table: Mapping[str, Method[Any]], default: str) -> Iterator[str]:
    yield f"{kind} methods (--method), and their options (--set name=value)"
    for name, method in table.items():
        yield f"  {name:<10}{method.summary}{' (the default)' if name == default else ''}"
        for option in describe_options(method.options):
            value = "" if option.default is None else str(option.default).lower()
            yield f"    {f'{option.name}={value}':<22}{option.description}"
