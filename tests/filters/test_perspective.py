import cv2
import numpy as np
import pytest

from fuselab._filters.perspective import warp_perspective


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("border", [cv2.BORDER_REPLICATE, cv2.BORDER_CONSTANT])
def test_the_nearest_pixel_is_taken_inside_and_beyond_the_border(dtype, border):
    random = np.random.default_rng(0)
    image = random.integers(1, 255, (30, 40)).astype(dtype)
    framed = np.pad(image, 1, "edge" if border == cv2.BORDER_REPLICATE else "constant")
    rows, columns = np.mgrid[:130, :170]
    for _ in range(10):
        # Sixteenths, a little off, so that no point lies halfway between two pixels.
        (a, b), (c, d) = 0.25 * np.eye(2) + random.integers(-2, 3, (2, 2)) / 16
        left, top = random.integers(-8, 8, 2) + 1 / 32
        x = np.rint(a * columns + b * rows + left).astype(int).clip(-1, 40)
        y = np.rint(c * columns + d * rows + top).astype(int).clip(-1, 30)
        matrix = np.array([[a, b, left], [c, d, top], [0, 0, 1]])
        warped = warp_perspective(image, matrix, rows.shape, cv2.INTER_NEAREST, border)
        np.testing.assert_array_equal(warped, framed[y + 1, x + 1], strict=True)
