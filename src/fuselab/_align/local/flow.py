"""Dense motion between two frames that differ in blur.

A field gives each pixel the ``(x, y)`` offset at which its content lies in the other frame.
Images here are gray, float32, and on 0..255.
"""

import cv2
import numpy as np

from ..._core.arrays import Array, cast
from ..._filters.perspective import remap, warp_perspective
from ..models import translation

_PATCH, _STRIDE = 8, 4
_REACH = 4.0  # pixels; any sharper, and the rims of blur discs read as motion
_WIDE_REACH = 12.0
_WANDER = 1.0  # pixels
_PLAIN = 0.15  # levels a pixel; where the gradient is far less, the flow is a guess


def measure_flow(fixed: Array, moving: Array, seen: Array) -> Array:
    """By dense inverse search (Kroeger et al., 2016), averaged by how much detail there is."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setPatchSize(_PATCH)
    search.setPatchStride(_STRIDE)
    search.setGradientDescentIterations(12)
    search.setUseSpatialPropagation(False)  # its result depends on the number of threads
    flow: Array = np.empty(0, np.float32)
    flow = search.calc(cast(fixed, np.uint8), cast(np.where(seen, moving, fixed), np.uint8), flow)
    return averaged(flow, detail_weights(fixed), _REACH)


def steadied(flow: Array, picture: Array) -> Array:
    """Flow that is measured against a blur wanders a little, which would bend what is sharp."""
    wide = averaged(flow, detail_weights(picture), _WIDE_REACH)
    change = cv2.blur(np.square(flow - wide).sum(axis=2), (17, 17))[..., None]
    return np.asarray(wide + (flow - wide) * (change / (change + _WANDER**2)))


def detail_weights(image: Array) -> Array:
    smooth = cv2.GaussianBlur(image, (0, 0), 1)
    dx, dy = (cv2.Sobel(smooth, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    return np.asarray(np.sqrt(dx * dx + dy * dy + _PLAIN**2))


def averaged(field: Array, weights: Array, sigma: float) -> Array:
    total, weight = (
        cv2.GaussianBlur(a, (0, 0), sigma) for a in (field * weights[..., None], weights)
    )
    return np.asarray(total / weight[..., None])


def composed(first: Array, second: Array) -> Array:
    """The field that leads along one and then the other."""
    return np.asarray(first + resampled(second, np.eye(3), first))


def resampled(image: Array, to_source: Array, field: Array | None = None) -> Array:
    """The image at ``to_source`` of each pixel's place plus its offset."""
    if field is None and np.allclose(to_source, np.eye(3), atol=1e-9, rtol=0):
        return image
    return _sampled(image, to_source, field, image.shape)


def well_inside(seen: Array, to_source: Array, field: Array | None = None) -> Array:
    """Where a resampled image comes wholly from pixels that ``seen`` gives as 1."""
    if field is None:
        inside = warp_perspective(seen, to_source, seen.shape, border=cv2.BORDER_CONSTANT)
        return np.asarray(inside > 0.95)
    framed, to_framed = np.pad(seen, 1), translation(np.ones(2)) @ to_source
    return np.asarray(_sampled(framed, to_framed, field, seen.shape) > 0.95)


def _sampled(image: Array, to_source: Array, field: Array | None, size: tuple[int, ...]) -> Array:
    if field is None:
        return warp_perspective(image, to_source, size, cv2.INTER_CUBIC)
    places: Array = np.dstack(list(np.indices(size[:2], np.float32)[::-1])) + field
    places = cv2.perspectiveTransform(places, to_source)
    return remap(image, places, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
