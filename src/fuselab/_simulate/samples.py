"""Scenes and stacks made from scikit-image's sample data."""

import numpy as np

from .._core.arrays import Array
from .._core.errors import require
from .._core.work import ordered_map
from .defocus import Layer, expose, render

_WIDEST_BLUR = 6.0
_NOISE = 1.0


def motorcycle_scene(depth_range: float) -> Layer:
    """The Middlebury 2014 motorcycle (Scharstein et al.), at depths 0 to ``depth_range``."""
    data = require("skimage.data", extra="demo", purpose="the demo")
    from scipy.ndimage import distance_transform_edt

    photo, _, disparity = data.stereo_motorcycle()
    _, nearest_known = distance_transform_edt(~np.isfinite(disparity), return_indices=True)
    disparity = disparity[tuple(nearest_known)]
    depth = np.interp(disparity, np.percentile(disparity, [3, 97]), [0, depth_range])
    return Layer(photo / np.float32(255), np.ones(depth.shape, np.float32), depth)


def motorcycle_stack(count: int) -> list[Array]:
    """A far-to-near focus stack of the motorcycle."""
    scene = [motorcycle_scene(count - 1)]
    random = np.random.default_rng(0)
    aperture = _WIDEST_BLUR / (count - 1)
    renders = ordered_map(lambda focus: render(scene, focus, aperture), range(count))
    return [expose(image, _NOISE, random) for image in renders]
