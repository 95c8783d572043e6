"""A rig's transform, and the few matrices that every way of finding one needs."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..._core.arrays import Array, size_text
from ..._core.errors import FuselabError
from ..._core.options import check_choice
from ..models import MODELS, corners, project

Size = tuple[int, int]
"""Height and width."""

RIG_MODELS = tuple(name for name in MODELS if name != "none")
LENS_RANGE = (-0.25, 0.5)  # below -1/3, a lens would fold the picture over
_MOST_SQUEEZED = 20  # one axis against the other; no pair of cameras comes near it


@dataclass(frozen=True, eq=False)
class Rig:
    """The transform between an infrared camera and a visible one."""

    matrix: Array
    """3x3: takes an infrared pixel centre's ``(x, y, 1)`` to the visible image's."""
    ir_size: Size
    visible_size: Size
    model: str
    doubt: str | None = None
    """Why the transform may be wrong, if it may."""
    lens: float = 0.0
    """The thermal lens's barrel distortion, which ``straightened`` undoes before the matrix."""
    error: float | None = None
    """How many visible pixels the heat is expected to be off, if the rig was estimated."""
    may_be_for_picture: bool = False
    """A file of version 1 may be for a radiometric JPEG's counts or for its zoomed picture."""

    @property
    def is_mirrored(self) -> bool:
        return bool(np.linalg.det(self.matrix / self.matrix[2, 2]) < 0)

    def to_visible(self, points: Array) -> Array:
        """Of ``(N, 2)`` infrared points."""
        return project(self.matrix, straightened(points, self.lens, self.ir_size))

    def to_infrared(self, points: Array) -> Array:
        return bent(project(np.linalg.inv(self.matrix), points), self.lens, self.ir_size)

    def check_sizes(
        self, ir_shape: tuple[int, ...], visible_shape: tuple[int, ...], name: str
    ) -> None:
        """Refuse images that cannot be this rig's."""
        if (ir_shape[:2], visible_shape[:2]) != (self.ir_size, self.visible_size):
            raise FuselabError(
                f"{name}: the transform is for {size_text(self.ir_size)} infrared and "
                f"{size_text(self.visible_size)} visible images, but these are "
                f"{size_text(ir_shape)} and {size_text(visible_shape)}",
                "make one for these sizes",
            )


def models_to_try(model: str) -> tuple[str, ...]:
    """From the simplest."""
    check_choice(model, ("auto", *RIG_MODELS), "alignment model")
    return RIG_MODELS if model == "auto" else (model,)


def simplest_model(matrix: Array) -> str:
    """The first model, from a similarity on, that can express the matrix."""
    (a, b, _), (c, d, _), tilt = matrix / matrix[2, 2]
    if np.abs(tilt[:2]).max() > 1e-12:
        return "homography"
    return (
        "similarity"
        if np.allclose([a, b], np.sign(a * d - b * c) * np.array([d, -c]))
        else "affine"
    )


def centre(size: Size) -> Array:
    return np.asarray((np.array(size[::-1]) - 1) / 2)


def similarity(scale: float, degrees: float, source: Array, target: Array) -> Array:
    """Scale and turn about the point ``source``, and put it at ``target``."""
    turn = scale * np.exp(1j * np.radians(degrees))
    matrix = np.array([[turn.real, -turn.imag, 0], [turn.imag, turn.real, 0], [0, 0, 1]])
    matrix[:2, 2] = target - matrix[:2, :2] @ source
    return matrix


def straightened(points: Array, lens: float, size: Size) -> Array:
    """Where a perfect lens would show them: the corners move out by the share ``lens``."""
    middle = centre(size)
    reach = np.square(points - middle).sum(axis=-1, keepdims=True) / max(middle @ middle, 1)
    return np.asarray(middle + (points - middle) * (1 + lens * np.minimum(reach, 1)))


def bent(points: Array, lens: float, size: Size) -> Array:
    """The inverse of ``straightened``, which beyond the corners only scales."""
    if not lens:
        return points
    middle, radii = centre(size), np.linspace(0, 1, 257)
    reach = np.linalg.norm(points - middle, axis=-1, keepdims=True) / max(np.hypot(*middle), 1)
    growth = 1 + lens * radii**2
    return np.asarray(middle + (points - middle) / np.interp(reach, radii * growth, growth))


def mirror(size: Size) -> Array:
    """The matrix that exchanges an image's left and right."""
    return np.array([[-1.0, 0, size[1] - 1], [0, 1, 0], [0, 0, 1]])


def fitted(ir_size: Size, visible_size: Size) -> Array:
    """The infrared image centred in the visible one, and as large as fits."""
    scale = min(visible_size[0] / ir_size[0], visible_size[1] / ir_size[1])
    return similarity(scale, 0, centre(ir_size), centre(visible_size))


def stretched(source: tuple[int, ...], target: Size) -> Array:
    """One image's outer edges on another's; they lie half a pixel outside the first centres."""
    down, across = target[0] / source[0], target[1] / source[1]
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])


def to_unit(size: Size) -> Array:
    """From pixels to coordinates that are 0 in the middle and reach 1 along the longer side."""
    return similarity(2 / max(size), 0, centre(size), np.zeros(2))


def moved(model: str, parameters: Array) -> Array:
    """The model's matrix, which is the identity when its parameters are zero."""
    return np.asarray(np.eye(3) + np.append(MODELS[model] @ parameters, 0).reshape(3, 3))


def motions(model: str, points: Array) -> Array:
    """How each point moves with each of the model's parameters, near zero: ``(N, 2, P)``."""
    x, y = points.T
    one, zero = np.ones_like(x), np.zeros_like(x)
    rows = [
        [x, y, one, zero, zero, zero, -x * x, -x * y],
        [zero, zero, zero, x, y, one, -x * y, -y * y],
    ]
    return np.asarray(np.moveaxis(np.array(rows), 2, 0) @ MODELS[model])


def magnification(matrix: Array, size: Size) -> float:
    """How many pixels long one pixel becomes, in the middle of an image of this size."""
    middle, *steps = project(matrix, centre(size) + np.eye(3, 2, -1))
    return float(np.sqrt(abs(np.linalg.det(np.array(steps) - middle))))


def overlap(rig: Rig) -> tuple[Array, Array]:
    """The top left and bottom right of the visible image's part that the infrared one covers."""
    outline = np.clip(rig.to_visible(corners(rig.ir_size)), 0, corners(rig.visible_size)[2])
    return outline.min(axis=0), outline.max(axis=0)


def grid(box: tuple[Array, Array], count: int = 7) -> Array:
    """``count`` by ``count`` points, from a box's top left corner to its bottom right."""
    low, high = box
    shares = np.indices((count, count)).reshape(2, -1).T / (count - 1)
    return np.asarray(low + shares * (high - low))


def distances(rig: Rig, other: Rig, points: Array) -> Array:
    """How far ``other`` moves the heat that ``rig`` puts at these visible points."""
    return np.asarray(np.linalg.norm(other.to_visible(rig.to_infrared(points)) - points, axis=1))


def flaw(matrix: Array, ir_size: Size, visible_size: Size) -> str | None:
    """Why no two cameras that see one scene can have this transform, if that is so."""
    frame = _edges(ir_size)
    with np.errstate(all="ignore"):
        depths = frame @ matrix[2, :2] + matrix[2, 2]
        outline = project(matrix, frame)
    if not (np.all(depths > 0) or np.all(depths < 0)) or not np.all(np.abs(outline) < 1e9):
        return "sends part of the infrared image to infinity"
    sides = (outline[[1, 3]] - outline[0]) / np.array(ir_size[::-1])[:, None]
    longest, shortest = np.linalg.svd(sides, compute_uv=False)
    if shortest * _MOST_SQUEEZED <= longest:
        return "is singular: it flattens the infrared image"
    area, _ = cv2.intersectConvexConvex(
        outline.astype(np.float32), _edges(visible_size).astype(np.float32)
    )
    return None if area >= 1 else "puts the infrared image outside the visible one"


def _edges(size: Size) -> Array:
    return corners((size[0] + 1, size[1] + 1)) - 0.5
