"""A look at reduced frames, from which registration decides."""

import itertools

import numpy as np

from .._align import chain, exposure, pair, subject
from .._align.drift import LEAST_DRIFT, find_drift
from .._align.local import evidence
from .._align.local.ghosts import ghost_threshold
from .._align.models import corners, project, resized, translation
from .._core.arrays import Array, cast, size_text
from .._core.errors import warn
from .._core.work import Progress, ordered_map, reporting, spans
from .local_motion import Extent
from .local_search import PREVIEW, gray_on_255
from .sensor.search import SensorSearch
from .settings import StackSettings
from .source import FrameSource

_TRIALS = 3  # pairs of frames


class Survey:
    """One pass that links neighbours and keeps a thumbnail of each; a second for a specimen.

    Attributes:
        placed: The frames that the links join; all of them if there are no links.
        runs: The frames, split wherever one does not match the next.
    """

    def __init__(self, source: FrameSource, settings: StackSettings, progress: Progress) -> None:
        self._source, self._settings, self._white = source, settings, source.white
        self._factor = source.preview_factor(PREVIEW)
        self._size = (*(length // self._factor for length in source.shape[:2]), *source.shape[2:])
        self._aligns = settings.align != "none" and pair.can_measure(self._size)
        if not self._aligns and settings.align not in ("none", "auto"):
            warn(
                f"{source.name}: at {size_text(source.shape)}, is too narrow to align, so it is not"
            )
        self._model = "auto" if settings.align == "local" else settings.align
        self._may_follow = self._aligns and self._model == "auto"
        self._glances: dict[int, Array] = {}
        self.runs: list[list[int]] = []
        self._edges: list[chain.Edge] = []
        self._drift: Array | None = None
        self._one_hue = True
        self._sketches: dict[int, Array] = {}
        self.thumbnails: dict[int, Array] = {}
        self.placed = list(range(len(source)))
        self.subject = subject.Subject(persists=True, is_dark=False, is_specimen=False)
        self.sensor = SensorSearch(source, self._factor, wanted=settings.dust and self._aligns)

        pyramids = reporting(
            ordered_map(self._look, self.placed), "Aligning", len(source), progress
        )
        if self._aligns:
            self._join(
                list(ordered_map(lambda both: pair.link(*both), itertools.pairwise(pyramids)))
            )
        elif settings.matches_exposure:
            list(pyramids)
            self._classify([self.placed], [])

    def transforms(self, indices: list[int], reference: int) -> dict[int, Array]:
        if self._drift is not None:
            reduced = {i: translation(self._drift[reference] - self._drift[i]) for i in indices}
        elif self._edges:
            model, start = self._model, nearest(self._joined, reference)
            joined = chain.place(self._edges, start, model, self._size)
            # Frames that are kept though they match nothing stay with the nearest that do.
            reduced = {i: joined[nearest(self._joined, i)] for i in indices}
            if model == "auto" and self._source.is_deep_gray and self._barely_move(reduced):
                reduced = dict.fromkeys(indices, np.eye(3))
        else:
            return {index: np.eye(3) for index in indices}
        return {i: _tidy(resized(reduced[i], self._factor)) for i in indices}

    def local_motion(self, gains: dict[int, Array]) -> Extent | None:
        """Whether, and how, the subject may move in ways that the transforms miss."""
        insists = self._settings.align == "local"
        if insists and self.subject.is_specimen:
            warn(
                f"{self._source.name}: its slices show different things, so only drift is corrected"
            )
        if not self._may_follow or self.subject.is_specimen:
            return None

        def exposed(gray: Array, index: int) -> Array:
            return gray * np.float32(np.mean(gains.get(index, 1)))

        def trial(edge: chain.Edge) -> tuple[Array, Array, Array]:
            fixed, moving = (
                exposed(gray_on_255(self._source, self._preview(index)), index)
                for index in (edge.fixed, edge.moving)
            )
            return fixed, moving, edge.link.transform

        def worst_mismatch(edge: chain.Edge) -> float:
            first, second = (exposed(self._glances[i], i) for i in (edge.fixed, edge.moving))
            return evidence.glance_mismatch(first, second, edge.link.transform, max(self._size))

        if edges := self._edges:
            tried = [
                edges[(part.start + part.stop) // 2]
                for part in spans(len(edges), -(-len(edges) // _TRIALS))
            ]
            if evidence.patches_stray_together(edges) and evidence.flow_helps(map(trial, tried)):
                return "all over"
            worst = list(ordered_map(worst_mismatch, edges))
            insists |= max(worst) > ghost_threshold(worst)
        return "in places" if insists else None

    def _barely_move(self, transforms: dict[int, Array]) -> bool:
        outline = corners(self._size)
        reached = np.array([project(transform, outline) for transform in transforms.values()])
        return bool(np.linalg.norm(np.ptp(reached, axis=0), axis=1).max() < LEAST_DRIFT)

    def _preview(self, index: int) -> Array:
        return self._source.preview(index, PREVIEW)

    def _look(self, index: int) -> list[Array]:
        preview = self._preview(index)
        self.sensor.see(index, preview)
        if self._may_follow:
            glance = evidence.glance(gray_on_255(self._source, preview))
            self._glances[index] = cast(glance, np.uint8)
        if not subject.is_one_hue(preview):
            self._one_hue = False
        self._sketches[index] = subject.sketch(preview)
        if self._settings.matches_exposure:
            self.thumbnails[index] = exposure.thumbnail(preview, self._white)
        return pair.gray_pyramid(preview) if self._aligns else []

    def _classify(self, runs: list[list[int]], edges: list[chain.Edge]) -> None:
        sketches = [self._sketches[index] for index in range(len(self._source))]
        self.subject = subject.classify(sketches, runs, edges, self._size, one_hue=self._one_hue)

    def _join(self, links: list[pair.Link | None]) -> None:
        def bridge(first: int, second: int) -> pair.Link | None:
            return pair.link(self._look(first), self._look(second))

        reference = self._settings.reference
        edges, self._joined, runs = chain.connect(links, reference, bridge, max(self._size))
        apart = [run for run in runs if run[0] not in self._joined]
        within = [chain.Edge(i, i + 1, link) for i, link in enumerate(links) if link]
        others = [e for e in within if any(e.fixed in run and e.moving in run for run in apart)]
        self._classify([self._joined, *apart], edges + others)
        if self.subject.is_specimen and self._model == "auto":
            self._drift = find_drift(ordered_map(self._preview, self.placed, ahead=1))
        else:
            self._edges = edges
        if edges and not self.subject.is_specimen:
            self.placed = sorted(self._joined + self._alike_and_still(apart))
            self.runs = runs
        is_volume = self.subject.is_dark or self._source.is_deep_gray
        if not edges and self._drift is None and not is_volume:
            frame = self._source.frames[len(self._source) // 2 if reference is None else reference]
            warn(f"{frame.name}: no other frame has detail that matches it, so none was aligned")

    def _alike_and_still(self, apart: list[list[int]]) -> list[int]:
        """Frames that are too blurred to link, but show the same in a stack that is still."""
        sketches = self._sketches
        alike = [
            index
            for index in itertools.chain(*apart)
            if subject.look_alike(sketches[index], sketches[nearest(self._joined, index)])
        ]
        moves = self.transforms(self._joined, self._joined[0]).values() if alike else ()
        return [] if any((transform != np.eye(3)).any() for transform in moves) else alike


def nearest(indices: list[int], wanted: int) -> int:
    return min(indices, key=lambda index: abs(index - wanted))


def _tidy(transform: Array) -> Array:
    return (
        np.eye(3) if np.allclose(transform, np.eye(3), atol=1e-12) else transform / transform[2, 2]
    )
