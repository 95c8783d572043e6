"""Dense motion between two frames that differ in blur, and what still differs afterwards.

A field gives each pixel the ``(x, y)`` offset at which its content lies in the other frame.
Images here are gray, float32, and on 0..255.
"""

from itertools import pairwise

import cv2
import numpy as np

from ..._core.arrays import Array, cast

_PATCH, _STRIDE = 8, 4
_REACH = 4.0  # pixels; any sharper, and the rims of blur discs read as motion
_PLAIN = 0.15  # levels a pixel; where the gradient is far less, the flow is a guess
_BLURS = (1.0, 1.7, 3.0, 5.0, 9.0)
_WINDOW = (7, 7)


def measure_flow(fixed: Array, moving: Array) -> Array:
    """By dense inverse search (Kroeger et al., 2016), averaged by how much detail there is."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setPatchSize(_PATCH)
    search.setPatchStride(_STRIDE)
    search.setGradientDescentIterations(12)
    search.setUseSpatialPropagation(False)  # its result depends on the number of threads
    flow: Array = np.empty(0, np.float32)
    flow = search.calc(cast(fixed, np.uint8), cast(moving, np.uint8), flow)
    return averaged(flow, detail_weights(fixed), _REACH)


def detail_weights(image: Array) -> Array:
    smooth = cv2.GaussianBlur(image, (0, 0), 1)
    dx, dy = (cv2.Sobel(smooth, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    return np.asarray(np.sqrt(dx * dx + dy * dy + _PLAIN**2))


def averaged(field: Array, weights: Array, sigma: float) -> Array:
    total, weight = (
        cv2.GaussianBlur(a, (0, 0), sigma) for a in (field * weights[..., None], weights)
    )
    return np.asarray(total / weight[..., None])


def resampled(image: Array, to_source: Array, field: Array | None = None) -> Array:
    """The image at ``to_source`` of each pixel's place plus its offset."""
    places: Array = np.dstack(list(np.indices(image.shape[:2], np.float32)[::-1]))
    places = cv2.perspectiveTransform(places if field is None else places + field, to_source)
    return cv2.remap(image, places, np.empty(0), cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def mismatch(first: Array, second: Array) -> Array:
    """The local difference in levels that no blurring of either image explains."""
    # Defocus mixes light, not its encoding.
    lights = [np.square(image) for image in (first, second)]
    blurred = [[np.sqrt(cv2.GaussianBlur(light, (0, 0), s)) for s in _BLURS] for light in lights]
    least = np.full(first.shape, np.inf, np.float32)
    for series, (target, *_) in (blurred, blurred[::-1]):
        for less, more in pairwise(series):
            error, step = less - target, more - less
            ee, es, ss = (cv2.blur(p, _WINDOW) for p in (error * error, error * step, step * step))
            share = np.clip(-es / (ss + 1e-3), 0, 1)
            np.minimum(least, ee + share * (2 * es + share * ss), out=least)
    return np.asarray(np.sqrt(np.maximum(least, 0)))
