"""What programs may rely on. ``surface.txt`` may gain lines, but never lose one.

A line changes only when a required argument becomes optional.
"""

import inspect
from pathlib import Path

import typer.main

import fuselab
import fuselab.losses
from fuselab._align.models import STACK_ALIGNMENTS
from fuselab._cli import make_app
from fuselab._core.options import describe_options
from fuselab._stack.methods import STACK_METHODS
from fuselab._thermal.methods import THERMAL_METHODS
from fuselab.metrics._conventions import CONVENTIONS
from fuselab.metrics._table import ALIASES


def call(name, function):
    """A line for the name and its leading arguments, and one for each keyword."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    yield f"{name}({', '.join(str(p) for p in parameters if p.kind != p.KEYWORD_ONLY)})"
    yield from (f"{name}: {p}" for p in parameters if p.kind == p.KEYWORD_ONLY)


def members(thing):
    """With what it inherits from fuselab's own classes."""
    bases = reversed(getattr(thing, "__mro__", ()))
    ours = [base for base in bases if base.__module__.startswith("fuselab.")]
    return {name: member for base in ours for name, member in vars(base).items()}


def library():
    for module in fuselab, fuselab.metrics, fuselab.losses:
        for short in module.__all__:
            name, thing = f"{module.__name__}.{short}", getattr(module, short)
            if inspect.isclass(thing) and issubclass(thing, Exception):
                yield f"{name} is a {thing.__base__.__name__}"
            elif callable(thing):
                yield from call(name, thing)
                for member, method in members(thing).items():
                    if inspect.isfunction(method) and not member.startswith("_"):
                        yield from call(f"{name}.{member}", method)
            else:
                yield name


def command_line():
    for name, command in typer.main.get_command(make_app()).commands.items():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        yield " ".join(
            ["fuselab", name]
            + [p.name.upper() + "..." * (p.nargs == -1) + "?" * (not p.required) for p in arguments]
        )
        for option in (p for p in command.params if p not in arguments):
            default = "required" if option.required else f"= {option.default}"
            yield f"fuselab {name} {' '.join(option.opts + option.secondary_opts)} {default}"


def tables():
    for kind, table in {"stack": STACK_METHODS, "thermal": THERMAL_METHODS}.items():
        for name, method in table.items():
            yield f"{kind} method {name}"
            for option in describe_options(method.options):
                yield f"{kind} method {name}: {option.name}={option.default}"
    yield from (f"alignment {name}" for name in STACK_ALIGNMENTS)
    yield from (f"metric {alias} is {name}" for alias, name in ALIASES.items())
    for name, convention in CONVENTIONS.items():
        yield from (f"convention {name}: {metric}" for metric in convention.options)


def surface():
    return [*library(), *command_line(), *tables()]


def test_the_public_surface_is_the_recorded_one():
    recorded = set(Path(__file__).with_name("surface.txt").read_text("utf-8").splitlines())
    assert recorded - set(surface()) == set(), "this would break users' programs"
    assert set(surface()) - recorded == set(), "make these private, or add them to surface.txt"
