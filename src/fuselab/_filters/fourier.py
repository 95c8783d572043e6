"""Fourier transforms in place. A large one goes in bands, so that a signal can stop it."""

import cv2
import numpy as np

from .._core.arrays import Array
from .._core.work import for_each
from .windows import bands, is_large


def transform(planes: Array, *, inverse: bool = False) -> None:
    """Overwrite each complex64 plane with its transform. Neither direction divides by the size."""
    shape = planes.shape[1:]
    # OpenCV's takes half of SciPy's time, but is slow for a side with a large prime factor.
    if not is_large(shape) and all(cv2.getOptimalDFTSize(side) == side for side in shape):
        pairs = planes.view(np.float32).reshape(*planes.shape, 2)
        for_each(lambda plane: cv2.dft(plane, plane, cv2.DFT_INVERSE if inverse else 0), pairs)
        return
    from scipy import fft

    def along_rows(band: Array) -> None:
        if inverse:
            band[:] = fft.ifft(band, norm="forward", overwrite_x=True)
        else:
            band[:] = fft.fft(band, overwrite_x=True)

    for turned in (planes, planes.swapaxes(1, 2)):
        for_each(along_rows, (plane[rows] for plane in turned for rows in bands(plane.shape)))
