"""Tying a retouch file to the frames, settings and alignment that it was painted on."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import asdict, replace

from .._align.models import corners
from .._core.errors import Advice, FuselabError, warnings_to
from .._core.work import Progress, ordered_map, reporting
from .._io.find import in_natural_order
from .._stack.decide.planning import complete
from .._stack.decide.subject import find_subject
from .._stack.measure.reading import measure
from .._stack.methods import DEFAULT_STACK_METHOD
from .._stack.open import open_source
from .._stack.plan import Plan
from .._stack.run import Run
from .._stack.settings import StackSettings
from .._stack.source import FrameSource
from .record import VERSION, PlacedFrame, Recipe, Record


class OtherFramesError(FuselabError):
    """The retouch file is sound, but these are not its frames."""


def new_record(
    source: FrameSource, settings: StackSettings, plan: Plan, digests: list[str]
) -> Record:
    placed = [
        PlacedFrame(
            name=short_name(source, index),
            pixels=digest,
            transform=plan.transforms[index].tolist(),
            gains=plan.gains[index].tolist(),
            dropped=index in plan.left_out,
        )
        for index, digest in enumerate(digests)
    ]
    rows, columns = plan.crop
    area = columns.start, rows.start, columns.stop, rows.stop
    decided = replace(
        Recipe(**asdict(settings.with_every_option().with_absolute_dark_and_flat())),
        subject=plan.subject,
        reference=plan.reference,
        crop=plan.subject == "photo" if settings.crop is None else settings.crop,
        match_exposure=settings.matches_exposure,
    )
    files = _file_digest(source.files)
    extent = plan.local.extent if plan.local else None
    return Record(VERSION, files, placed, area, decided, [], [], plan.marks, extent)


def short_name(source: FrameSource, index: int) -> str:
    """Bytes of a name that are not text become question marks, which JSON can hold."""
    return Path(source.frames[index].name).name.encode(errors="replace").decode()


def recorded_settings(record: Record, given: StackSettings, path: Path) -> StackSettings:
    """The file decides. An option that was given as well must agree with it.

    A dark frame or a flat field may have moved. Checking the frames shows whether it is the same.
    """
    moved = {
        name: str(place.absolute())
        for name, place in given.dark_and_flat.items()
        if name in record.result.dark_and_flat
    }
    defaults = asdict(StackSettings())
    for name in defaults:
        stored = getattr(record.result, name)
        if name not in ("method", "options", *moved) and getattr(given, name) not in (
            stored,
            defaults[name],
        ):
            raise FuselabError(
                f"{path}: was painted with another value of {name}", Advice(f"leave out {{{name}}}")
            )
    try:
        for recipe in record.recipes():
            recipe.check()
    except FuselabError as error:
        raise FuselabError(f"{path}: is damaged, or from a newer fuselab: {error.cause}") from error
    return replace(record.result, **moved)


def asks_for_another_method(given: StackSettings, painted: StackSettings) -> bool:
    """Whether a method or an option was given that is not the retouch file's."""
    if given.method not in (painted.method, DEFAULT_STACK_METHOD):
        return True
    if given.method != painted.method and given.options.keys() - painted.options.keys():
        return True
    combined = replace(painted, options=painted.options | given.options)
    return combined.method_options != painted.method_options


def as_painted(record: Record, files: Sequence[Path], settings: StackSettings) -> FrameSource:
    """It may have been painted with the frames in the order of their names, not as taken."""
    painted = [frame.name for frame in record.frames]

    def has_its_order(source: FrameSource) -> bool:
        return [short_name(source, index) for index in range(len(source))] == painted

    given, by_name = open_source(files, settings), in_natural_order(files)
    if has_its_order(given) or by_name == list(files):
        return given
    with warnings_to(lambda repeated: None):
        other = open_source(by_name, settings)
    return other if has_its_order(other) else given


def check_frames(record: Record, source: FrameSource, path: Path, progress: Progress) -> None:
    """The same files will do, and so will the same pixels, as after a change of keywords."""
    if len(source) != len(record.frames):
        raise OtherFramesError(
            f"{path}: was painted on {len(record.frames)} frames, not {len(source)}",
            "give the same frames",
        )
    if _file_digest(source.files) == record.files:
        return
    digests = pixel_digests(source, progress)
    for frame, placed, digest in zip(source.frames, record.frames, digests, strict=True):
        if digest != placed.pixels:
            raise OtherFramesError(
                f"{path}: the frames have changed: {frame.name} is not the {placed.name} that it "
                "was painted on",
                "give the original frames, in their order",
            )


def recorded_run(record: Record, source: FrameSource, path: Path, progress: Progress) -> Run:
    """The stored alignment, so that strokes stay in place whatever a later version would find."""
    left, top, right, bottom = record.area
    kept = {index for index, placed in enumerate(record.frames) if not placed.dropped}
    reference = record.result.reference
    needed = {reference, *(s for s in record.sources() if isinstance(s, int))}
    fits = left < right <= source.shape[1] and top < bottom <= source.shape[0]
    if trim := record.trim:
        fits &= trim[0] < trim[2] <= right - left and trim[1] < trim[3] <= bottom - top
    enough = all(len(frames_of(recipe, kept)) > 1 for recipe in record.recipes())
    if reference is None or not (fits and enough and needed <= kept):
        raise FuselabError(f"{path}: is damaged: it names a frame or an area that is not there")
    if not all(_is_plausible(placed, source.shape) for placed in record.frames):
        raise FuselabError(f"{path}: is damaged: its alignment is not one of a stack")
    transforms = tuple(np.array(placed.transform) for placed in record.frames)
    gains = tuple(np.array(placed.gains) for placed in record.frames)
    evidence = measure(source.leader or source, progress)
    stated = "photo" if record.local_motion else record.result.subject
    subject, _ = find_subject(evidence, stated, matches=False)
    plan = Plan(
        subject=subject,
        size=source.shape[:2],
        transforms=transforms,
        gains=gains,
        reference=reference,
        left_out={
            i: "was left out when it was painted on" for i in range(len(source)) if i not in kept
        },
        crop=np.s_[top:bottom, left:right],
        marks=record.marks,
    )
    plan = complete(plan, evidence, record.result, record.local_motion)
    return Run(plan, evidence)


def frames_of(recipe: Recipe, kept: Iterable[int]) -> list[int]:
    """Those of the frames in use that a result is fused from."""
    return [i for i in kept if recipe.span is None or recipe.span[0] <= i <= recipe.span[1]]


def _is_plausible(placed: PlacedFrame, shape: tuple[int, ...]) -> bool:
    """Within what resampling can do: no mirror, great change of scale, turn or horizon."""
    matrix = np.array(placed.transform)
    (a, b), (c, d) = matrix[:2, :2]
    upright = min(a, d) > max(abs(b), abs(c), 0.1) and max(a, d) < 10
    near = np.abs(matrix[:2, 2]).max() < 10 * max(shape)
    weights = corners(shape) @ matrix[2, :2] + matrix[2, 2]
    flat = (weights > 0.5).all() and (weights < 2).all() and np.linalg.det(matrix) > 1e-3
    return bool(upright and near and flat and len(placed.gains) == (shape[2:] or (1,))[0])


def _file_digest(files: Sequence[Path]) -> str:
    def digest(path: Path) -> bytes:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

    return hashlib.sha256(b"".join(ordered_map(digest, files))).hexdigest()


def pixel_digests(source: FrameSource, progress: Progress) -> list[str]:
    def digest(index: int) -> str:
        return hashlib.sha256(source.load(index).data).hexdigest()

    digests = ordered_map(digest, range(len(source)), ahead=2)
    return list(reporting(digests, "Checking the frames", len(source), progress))
