"""The adaptive method: a noise-aware blend of Laplacian pyramids, in one pass over the frames."""

from functools import partial
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from ..._core.arrays import Array
from ..._core.errors import warn
from ..._core.options import Options
from ..._core.work import ordered_map, reporting
from ..._filters.pyramid import add_expanded, halved
from ..fusion import AlignedStack, Fusion, Observer
from .blend import RunningBlend
from .collapse import Denoising, collapse
from .focus import gaussian_pyramid, measure_focus
from .gaps import GapFinder
from .near import NearFirst
from .noise import Noise, estimate_noise, sample_blocks
from .tuning import POWERS

_UNCOVERED = 1e-6  # the focus of a place that a frame does not reach
_MID_GRAY_FOCUS = 20  # in the pictures of the stages, in units of noise


class AdaptiveOptions(Options, frozen=True, kw_only=True):
    sharpness: Annotated[
        float, Meta(ge=0, le=1, description="from 0, smooth, to 1, sharp and grainy")
    ] = 0.5
    denoise: Annotated[bool, Meta(description="fade the noise that averaging leaves")] = True
    prefer_near: Annotated[
        bool, Meta(description="let near detail win where it crosses far detail")
    ] = False
    near: Annotated[
        Literal["first", "last"], Meta(description="which end of the stack is near: first or last")
    ] = "first"


def fuse_adaptive(frames: AlignedStack, options: AdaptiveOptions, observer: Observer) -> Fusion:
    noise = _stack_noise(frames)
    guide_noise = _stack_noise(frames.guide) if frames.guide else noise
    blend = _blend_frames(frames, options, guide_noise, observer)
    strength = 2 * (1 - options.sharpness) if options.denoise else 0
    planes = collapse(blend, Denoising(noise, _contrast_range(frames, blend), strength))
    image = np.moveaxis(planes, 0, -1).reshape(frames.shape)
    positions, confidence, half_size = blend.depth, blend.confidence(), blend.depth.shape
    del blend

    some_left_out = frames.indices != list(range(len(frames)))
    if some_left_out:
        positions = np.interp(positions, range(len(frames)), frames.indices).astype(np.float32)
    depth = _doubled(positions, frames.shape, frames.indices[-1])
    confidence = _doubled(_doubled(confidence, half_size, 1), frames.shape, 1)
    observer.step("depth", lambda: depth / frames.indices[-1])
    observer.step("confidence", partial(np.asarray, confidence))
    return Fusion(image, depth, confidence)


def _blend_frames(
    frames: AlignedStack, options: AdaptiveOptions, guide_noise: Noise, observer: Observer
) -> RunningBlend:
    backward = options.prefer_near and options.near == "last"
    order = range(len(frames))[::-1] if backward else range(len(frames))
    images = frames.planes(order)
    guides = frames.guide.planes(order) if frames.guide else None
    hardness = 4 ** (2 * options.sharpness - 1)  # from 1/4 to 4, and 1 by default
    near_first = NearFirst(halved(frames.shape[:2])) if options.prefer_near else None
    seen: set[int] = set()
    for position in reporting(order, "Fusing", len(frames), observer.progress):
        gaussians = gaussian_pyramid(next(images))
        focus = measure_focus(
            gaussian_pyramid(next(guides)) if guides else gaussians,
            guide_noise,
            float(frames.gains(position).mean()),
            near_first,
        )
        for level, values in enumerate(focus.levels, start=1):
            if (covered := frames.coverage(position, values.shape, 2**level)) is not None:
                np.copyto(values, _UNCOVERED, where=~covered)
        observer.step(f"focus-{position}", partial(_focus_picture, focus.levels[0]))
        if not seen:
            powers = [round(hardness * POWERS[min(level, 3)]) for level in range(len(gaussians))]
            blend, finder = RunningBlend(gaussians, powers), GapFinder(focus.fine.shape)
        # A second copy of a frame would double its weight, and average no noise.
        if (digest := hash((focus.fine.tobytes(), gaussians[-1].tobytes()))) not in seen:
            seen.add(digest)
            blend.add(gaussians, focus.levels, position)
            finder.add(focus, position)
        del gaussians, focus  # before the next frame's are made
    blend.close()
    for first, second in finder.gaps():
        warn(
            f"{frames.names[first]} and {frames.names[second]}: what lies between their focus is "
            "sharp in neither",
            "shoot with smaller steps",
        )
    return blend


def _stack_noise(frames: AlignedStack) -> Noise:
    def sample(position: int) -> Array:
        return sample_blocks(frames.original(position)) * frames.gains(position).astype(np.float32)

    first, last = ordered_map(sample, (0, len(frames) - 1))
    return estimate_noise(first, last, frames.levels.brightness)


def _contrast_range(frames: AlignedStack, blend: RunningBlend) -> float:
    """What grain is judged against. A gray image's own range has no part in an offset."""
    if len(frames.shape) == 3 and frames.levels.has_white:
        return frames.levels.white
    return float(blend.highest.max()) - float(blend.lowest.min())


def _doubled(values: Array, size: tuple[int, ...], most: float) -> Array:
    doubled = np.zeros((1, *size[:2]), np.float32)
    add_expanded(doubled, values[None])
    return np.asarray(np.clip(doubled[0], 0, most, out=doubled[0]))


def _focus_picture(focus: Array) -> Array:
    return np.asarray(focus / (focus + _MID_GRAY_FOCUS))
