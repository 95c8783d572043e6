"""Measuring local motion on reduced frames, outwards from the reference."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import cv2
import numpy as np

from .._align.local import evidence
from .._align.local.flow import measure_flow, mismatch, resampled
from .._align.local.ghosts import find_ghosts
from .._align.local.parallax import Parallax
from .._align.models import resized
from .._core.arrays import Array, to_gray
from .._core.errors import warnings_to
from .._core.spool import Spool
from .._core.work import Progress, for_each, ordered_map
from .adaptive.method import AdaptiveOptions, fuse_adaptive
from .fusion import Observer
from .levels import Levels
from .local_motion import Extent, LocalMotion
from .source import FrameSource

PREVIEW = 700  # the least size of the longer side at which motion is measured
_IN_MEMORY = 2**24
_NOTICEABLE = 8  # levels of mismatch
_RESOLVED = 0.25  # of the squared mismatch in an area, that following its motion may leave
_SURROUNDINGS = np.ones((21, 21), np.uint8)
_FEWEST_FOR_DEPTH = 4


def gray_on_255(source: FrameSource, preview: Array) -> Array:
    """On the encoding of photos, by which a mismatch is judged."""
    gray = np.maximum(source.levels.on_255(to_gray(preview)), 0)
    return np.asarray(np.sqrt(255 * gray)) if source.is_deep_gray else gray


def measure_local_motion(
    source: FrameSource,
    transforms: Mapping[int, Array],
    gains: Mapping[int, Array],
    reference: int,
    progress: Progress,
    extent: Extent,
) -> LocalMotion | None:
    """Unless the subject moves all over, flow is kept only where it clearly helps."""
    progress("Following the subject", 0, 1)
    all_over = extent == "all over"
    chain = _Chain(source, transforms, gains, reference, all_over)
    indices = chain.indices
    sides = [[i for i in indices if i > reference], [i for i in indices[::-1] if i < reference]]
    for_each(chain.follow, sides)
    if all_over and len(indices) >= _FEWEST_FOR_DEPTH:
        chain.sharpen_at_outlines()
    glances, sharpness, shown = zip(*ordered_map(chain.glance, indices), strict=True)
    mismatches = [
        mismatch(glances[a], glances[b]) * shown[a] * shown[b]
        for a, b in pairwise(range(len(indices)))
    ]
    ghosts = find_ghosts(indices, mismatches, list(sharpness), all_over=all_over)
    progress("Following the subject", 1, 1)
    found = LocalMotion(chain.fields, chain.factor, ghosts, extent)
    return found if ghosts or len(chain.fields) else None


class _Chain:
    """Each frame is matched to its neighbour, as that was placed, because their blur is alike."""

    def __init__(
        self,
        source: FrameSource,
        transforms: Mapping[int, Array],
        gains: Mapping[int, Array],
        reference: int,
        all_over: bool,
    ) -> None:
        self._source, self._gains, self._all_over = source, gains, all_over
        self.indices, self.factor = sorted(transforms), source.preview_factor(PREVIEW)
        self._to_source = {
            index: resized(np.linalg.inv(transform), 1 / self.factor)
            for index, transform in transforms.items()
        }
        self._start = self._read(reference)
        self._previews = Spool(len(transforms), self._start.shape, np.float32, _IN_MEMORY)
        self._previews[reference] = self._start
        self.fields = Spool(len(transforms), (*self._start.shape, 2), np.float32, _IN_MEMORY)

    def follow(self, indices: list[int]) -> None:
        placed, field = self._start, None
        for index in indices:
            self._previews[index] = gray = self._read(index)
            to_source = self._to_source[index]
            if self._all_over:
                field = measure_flow(placed, resampled(gray, to_source))
            else:
                field = _where_it_helps(placed, gray, to_source, field)
            if field is not None:
                self.fields[index] = field
            placed = resampled(gray, to_source, field)

    def placed(self, index: int) -> Array:
        field = self.fields[index] if index in self.fields else None  # noqa: SIM401
        return resampled(self._previews[index], self._to_source[index], field).clip(0)

    def sharpen_at_outlines(self) -> None:
        with warnings_to(lambda warning: None):  # the real fusion gives them
            fusion = fuse_adaptive(
                _PlacedPreviews(self, self._start.shape), AdaptiveOptions(), Observer()
            )
        assert fusion.depth_map
        parallax = Parallax(fusion.image, fusion.depth_map().depth)

        def sharpen(index: int) -> None:
            self.fields[index] = parallax.sharpened(self.fields[index], index)

        for_each(sharpen, [index for index in self.indices if index in self.fields])

    def glance(self, index: int) -> tuple[Array, Array, Array]:
        """The placed frame at a small size, its sharpness, and where it reaches."""
        placed = self.placed(index)
        small = evidence.glance(placed)
        detail = np.square(cv2.Laplacian(cv2.GaussianBlur(placed, (3, 3), 0), cv2.CV_32F))
        sharpness = cv2.resize(detail, small.shape[::-1], interpolation=cv2.INTER_AREA)
        to_source = resized(self._to_source[index], max(small.shape) / max(placed.shape))
        return small, sharpness, evidence.shown(small.shape, to_source)

    def _read(self, index: int) -> Array:
        preview = self._source.preview(index, PREVIEW)
        gain = np.float32(np.mean(self._gains.get(index, 1)))
        return gray_on_255(self._source, preview * gain)


def _where_it_helps(
    fixed: Array, moving: Array, to_source: Array, inherited: Array | None
) -> Array | None:
    before = mismatch(fixed, resampled(moving, to_source, inherited))
    noticeable = np.where(before > _NOTICEABLE, evidence.shown(before.shape, to_source), 0)
    if not noticeable.any():
        return inherited
    flow = measure_flow(fixed, resampled(moving, to_source))
    after = mismatch(fixed, resampled(moving, to_source, flow))
    labels = np.asarray(cv2.connectedComponents(cv2.dilate(noticeable, _SURROUNDINGS))[1], np.int32)
    was, left = (np.bincount(labels.ravel(), (values**2).ravel()) for values in (before, after))
    resolved = left < _RESOLVED * was
    resolved[0] = False
    if not resolved.any():
        return inherited
    share = cv2.GaussianBlur(resolved[labels].astype(np.float32), (0, 0), 4)[..., None]
    return np.asarray(share * flow + (0 if inherited is None else (1 - share) * inherited))


class _PlacedPreviews:
    """The chain's frames as an ``AlignedStack``, to find their depth."""

    guide = None
    levels = Levels(0, 255)

    def __init__(self, chain: _Chain, shape: tuple[int, ...]) -> None:
        self._chain, self.shape, self.indices = chain, shape, chain.indices
        self.names = list(map(str, self.indices))

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Array]:
        return map(self.original, range(len(self)))

    def planes(self, positions: Sequence[int]) -> Iterator[Array]:
        return ordered_map(lambda position: self.original(position)[None], positions)

    def original(self, position: int) -> Array:
        return self._chain.placed(self.indices[position])

    def gains(self, position: int) -> Array:
        return np.ones(1)

    def coverage(self, position: int, shape: tuple[int, ...], step: int) -> None:
        return None
