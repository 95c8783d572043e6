"""How the page words the library's remedies."""

from .._core.errors import worded

# The settings that the page has a control for. Advice about any other is left out.
_CONTROLS = {"align": "the Alignment list", "method": "Restack"}


def for_the_page(problem: object) -> str:
    return worded(problem, lambda name, _: _CONTROLS.get(name))
