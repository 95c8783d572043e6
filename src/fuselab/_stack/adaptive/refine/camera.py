"""A model of the camera, fitted to the stack: its steps, which end is near, and its tone curve."""

from dataclasses import dataclass

import numpy as np

from ...._core.arrays import Array
from .frames import SmallFrames
from .render import defocused, to_light
from .steps import SIDE, Patches, fit_places

_GAMMAS = (1.0, 2.2, 3.2)  # linear data, sRGB, and a curve that holds highlights back
_MOST_UNDONE = 1.0  # pixels of the blur that even the best frame has; undoing more would ring


@dataclass(frozen=True)
class Relief:
    """For each pixel: where it is in focus, and the squared radius of the blur that it keeps."""

    nearness: Array
    softness: Array


@dataclass(frozen=True)
class Camera:
    """``places`` are each frame's focus in pixels of blur, and grow towards the camera."""

    places: Array
    gamma: float

    def relief(self, depth: Array) -> Relief:
        """From a depth in frames."""
        nearness = np.interp(depth, range(len(self.places)), self.places).astype(np.float32)
        missed_by = nearness - self.places.astype(np.float32)[np.rint(depth).astype(int)]
        return Relief(nearness, np.maximum(missed_by**2 - _MOST_UNDONE**2, 0))

    def residue(self, frame: Array, position: int, light: Array, relief: Relief) -> Array:
        """What a frame has beyond this camera's picture of the scene."""
        offset = relief.nearness - np.float32(self.places[position])
        radii = np.copysign(np.sqrt(np.maximum(offset**2 - relief.softness, 0)), offset)
        return np.asarray(frame - defocused(light, radii, self.gamma, len(frame)))


def fit_camera(frames: SmallFrames, image: Array, depth: Array) -> Camera | None:
    """``None`` if no part of the frames looks like the image out of focus."""
    if min(depth.shape) < SIDE:
        return None
    patches = Patches(image, depth)
    radii, clarity = map(
        np.array, zip(*(patches.blur_of(frames[i]) for i in range(len(frames))), strict=True)
    )
    if (places := fit_places(patches.depths, radii, clarity)) is None:
        return None
    ends = (0, len(frames) - 1)  # where it shows most which surface blurs over which

    def misfit(camera: Camera) -> float:
        scene = to_light(image, camera.gamma), camera.relief(depth)
        return sum(float(np.abs(camera.residue(frames[i], i, *scene)).mean()) for i in ends)

    least, gamma = min((misfit(Camera(places, gamma)), gamma) for gamma in _GAMMAS)
    turned = Camera(-places, gamma)
    return turned if misfit(turned) < least else Camera(places, gamma)
