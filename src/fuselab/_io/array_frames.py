"""Arrays as frames. A lazy one, such as Dask's, Zarr's or HDF5's, is read a frame at a time."""

from typing import Any

import numpy as np

from .._core.arrays import check_image, image_shape
from .frame import Frame


def is_array(thing: object) -> bool:
    """Whether it has a NumPy type and a shape, and so can be described without being read."""
    return isinstance(getattr(thing, "dtype", None), np.dtype) and hasattr(thing, "shape")


def volume_frames(volume: Any) -> list[Frame]:
    """The frames along an array's first axis; or the array itself, if it is one image."""
    shape = tuple(volume.shape)
    if len(shape) < 3 or shape[2:] == (3,):
        return [image_frame(volume, "frame 0")]
    return [_frame(volume, index, shape[1:], f"frame {index}") for index in range(shape[0])]


def image_frame(image: Any, name: str) -> Frame:
    array = image if is_array(image) else np.asarray(image)
    return _frame(array, ..., tuple(array.shape), name)


def _frame(array: Any, index: Any, shape: tuple[int, ...], name: str) -> Frame:
    return Frame(
        name,
        image_shape(shape, array.dtype, name),
        array.dtype.newbyteorder("="),
        lambda: check_image(array[index], name),
    )
