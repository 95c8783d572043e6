"""Bench and validate have fewer settings than the stages they call, whose advice may not apply."""

from functools import partial

from .._core.errors import Advice, Message, Remedy, Wording, python_wording


def limited_to(settings: frozenset[str], wording: Wording) -> Wording:
    """A wording that offers only these settings. It can be sent to a worker."""
    return partial(_worded, settings, wording)


def remedies_among(settings: frozenset[str], message: Message) -> list[Remedy]:
    wording = limited_to(settings, python_wording)
    return [one for one in message.remedies if not isinstance(one, Advice) or one.worded(wording)]


def _worded(settings: frozenset[str], wording: Wording, name: str, value: object) -> str | None:
    return wording(name, value) if name in settings else None
