"""Aligning a painted stack anew, with other frames or settings, and taking its strokes along."""

from collections.abc import Collection
from dataclasses import replace as with_fields
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from .._align.models import project
from .._core.arrays import Array
from .._core.errors import FuselabError
from .._core.work import Progress
from .._stack.decide.poses import nearest
from .._stack.methods import DEFAULT_STACK_METHOD
from .._stack.plan import Plan
from .._stack.run import Run
from .._stack.settings import StackSettings
from .._stack.source import FrameSource
from .matching import frames_of, recorded_run
from .record import Area, Record, Source, Stroke
from .sources import OpenedStack


def realigned(
    source: FrameSource,
    record: Record,
    path: Path,
    progress: Progress,
    *,
    align: str,
    dust: bool,
    unticked: Collection[int],
) -> OpenedStack:
    """``path`` is the record's file, which is not written here."""
    ticked = [index for index in range(len(source)) if index not in unticked]
    _check_still_there(record, ticked)
    # Only a frame that was in use has a transform, by which the strokes can follow.
    in_use = [index for index in ticked if not record.frames[index].dropped] or ticked
    reference = nearest(in_use, record.result.reference or 0)
    record = record.with_settings(align=align, dust=dust, reference=reference)
    settings = record.result
    settings.check()
    found = _plan_some(source, ticked, settings, progress)
    _check_still_there(record, found.kept)
    rows, columns = found.crop
    area = columns.start, rows.start, columns.stop, rows.stop
    to_reference = np.linalg.inv(record.frames[reference].transform)

    def moved(points: Array) -> Array:
        return np.asarray(project(to_reference, points + record.area[:2]) - area[:2])

    def stroke(old: Stroke) -> Stroke:
        points = [(x, y) for x, y in moved(np.array(old.points)).round(2).tolist()]
        return replace(old, points=points)

    frames = [
        replace(
            frame,
            transform=found.transforms[index].tolist(),
            gains=found.gains[index].tolist(),
            dropped=index in found.left_out,
            unticked=index not in ticked,
        )
        for index, frame in enumerate(record.frames)
    ]
    new = replace(
        record,
        frames=frames,
        area=area,
        strokes=list(map(stroke, record.strokes)),
        undone=[stroke(old) for old in record.undone if _is_there(old.source, found.kept)],
        marks=found.marks,
        local_motion=found.local.extent if found.local else None,
        trim=record.trim and _within(moved(np.reshape(record.trim, (2, 2))), area),
        results=[kept for kept in record.results if _is_there(kept.recipe, found.kept)],
    )
    # From the record, so that the page shows what a replay will give.
    return OpenedStack(source, settings, new, recorded_run(new, source, path, progress))


def _plan_some(
    source: FrameSource, ticked: list[int], settings: StackSettings, progress: Progress
) -> Plan:
    """A bad frame is not even looked at, so it cannot mislead the alignment of the others."""
    measured, reference = source.leader or source, settings.reference or 0
    some = FrameSource([measured.frames[i] for i in ticked], source.data_range, files=source.files)
    # The record holds only whether exposure could be matched. Taken as a wish, that would force it.
    asked = replace(
        settings,
        method=DEFAULT_STACK_METHOD,
        options={},
        match_exposure=None if settings.match_exposure else False,
        reference=ticked.index(reference),
    )
    run = Run.start(some, asked, progress)
    run.warn()
    found = run.plan
    places = {ticked[position]: position for position in found.kept}
    every, unchanged = range(len(source)), np.ones(source.shape[2:] or 1)
    return with_fields(
        found,
        transforms=tuple(found.transforms[places[i]] if i in places else np.eye(3) for i in every),
        gains=tuple(found.gains[places[i]] if i in places else unchanged for i in every),
        reference=reference,
        left_out={index: "is left out" for index in every if index not in places},
    )


def _is_there(source: Source, kept: list[int]) -> bool:
    return source in kept if isinstance(source, int) else len(frames_of(source, kept)) > 1


def _check_still_there(record: Record, kept: list[int]) -> None:
    if not _is_there(record.result, kept):
        raise FuselabError("a stack needs two or more frames", "tick more")
    for stroke in record.strokes:
        if not _is_there(origin := stroke.source, kept):
            name = record.frames[origin].name if isinstance(origin, int) else "a range of frames"
            raise FuselabError(
                f"a stroke paints from {name}, which would be left out",
                "keep it in",
                "undo that stroke first",
            )


def _within(corners: Array, area: Area) -> Area | None:
    size = area[2] - area[0], area[3] - area[1]
    left, top, right, bottom = corners.round().clip(0, size).astype(int).ravel().tolist()
    return (left, top, right, bottom) if left < right and top < bottom else None
