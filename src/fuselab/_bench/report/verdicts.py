"""Saying in words whether a lead is significant."""

from ..significance import scenes_needed
from ..statistics import Column

_NO_TEST = "A test needs two methods and two scenes with this score."
_FEW_FOR_AN_INTERVAL = 10


def verdict(column: Column) -> str:
    """On the best mean. Methods that share it may fare differently in their tests."""
    if not column.contests:
        return _NO_TEST
    best = [method for method, cell in column.cells.items() if cell.rank == 1]
    others = [method for method in column.cells if method not in best]
    if not others:
        return "All methods tie."
    fates: dict[str, list[str]] = {"clear": [], "close": [], "unresolved": [], "opposed": []}
    for method in others:
        contests = [column.contest(leader, method) for leader in best]
        if not contests[0].is_resolved:
            fates["unresolved"].append(method)
        elif any(one.is_significant and one.favoured == method for one in contests):
            fates["opposed"].append(method)
        else:
            fates["clear" if all(one.winner for one in contests) else "close"].append(method)
    clear, close, unresolved, opposed = map(listed, fates.values())
    if unresolved or opposed:
        lead = f"{listed(best)} {'has' if len(best) == 1 else 'share'} the best mean"
    else:
        lead = f"{listed(best)} {'leads' if len(best) == 1 else 'share the lead'}"
    if fates["clear"] == others:
        return f"{lead}, and the lead over every other method is significant."
    if fates["close"] == others:
        return f"{lead}, but the lead is not significant over any other method."
    sentences = [f"{lead}."]
    if clear:
        but = f", but not over {close}" if close else ""
        sentences.append(f"The lead is significant over {clear}{but}.")
    elif close:
        sentences.append(f"The lead is not significant over {close}.")
    if opposed:
        sentences.append(f"Scene by scene, however, the test favours {opposed}, so that is no win.")
    if unresolved:
        sentences.append(f"The gap to {unresolved} is {_unresolved(column)}.")
    return " ".join(sentences)


def pair_verdict(column: Column, one: str, other: str) -> str:
    if not column.contests:
        return _NO_TEST
    contest = column.contest(one, other)
    if contest.ahead is None:
        return "Their means are equal."
    if not contest.is_resolved:
        return f"The gap between their means is {_unresolved(column)}."
    p = "p < 0.001" if contest.p < 0.001 else f"p = {contest.p:.3f}"
    if contest.winner:
        return f"{contest.winner} leads, and the lead is significant ({p})."
    if contest.is_significant:
        return (
            f"{contest.ahead} has the better mean. Scene by scene, however, the test favours "
            f"{contest.favoured} ({p}), so that is no win."
        )
    return f"{contest.ahead} leads, but the lead is not significant ({p})."


def too_few_scenes(columns: list[Column], *, intervals: bool = True) -> str | None:
    """``intervals`` is whether the reader is shown any."""
    counts = [len(column.scenes) for column in columns if column.scenes]
    if not counts:
        return None
    tests = sum(len(column.contests) for column in columns)
    needed, sentences = scenes_needed(tests), []
    if max(len(column.cells) for column in columns) > 1:
        comparisons = f"{tests} comparisons need" if tests > 1 else "a comparison needs"
        short = [column.metric for column in columns if 0 < len(column.scenes) < needed]
        if short:
            which = "" if len(short) == len(counts) else f" with {listed(short)}"
            sentences.append(
                f"There are too few scenes{which} for even a lead on every one to be significant: "
                f"{comparisons} at least {needed}."
            )
    if intervals and 1 < min(counts) < _FEW_FOR_AN_INTERVAL:
        sentences.append(
            f"With too few scenes, under {_FEW_FOR_AN_INTERVAL}, the intervals are too narrow."
        )
    return " ".join(sentences) or None


def listed(names: list[str] | tuple[str, ...]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _unresolved(column: Column) -> str:
    return f"under {column.resolution:g}, the least that this metric resolves, so that is no win"
