"""An image's gradients, and an image from gradients."""

import numpy as np

from .._core.arrays import Array

_RATE = 0.1  # descent is stable below 0.25, and does not oscillate below 0.125


def gradients(plane: Array) -> Array:
    """Backward differences as ``dx + i dy``, with zero where a pixel has none before it."""
    field = np.zeros(plane.shape, np.complex64)
    field.real[:, 1:] = np.diff(plane, axis=1)
    field.imag[1:] = np.diff(plane, axis=0)
    return field


def descend_to_gradients(start: Array, wanted: Array, steps: int) -> Array:
    """Where ``steps`` of ``f += 0.1 (laplacian(f) - div(wanted))`` lead from ``start``.

    The limit is the least-squares fit to ``wanted`` that has the mean of ``start``. Stopping early
    keeps a correction local. Cosines are the Laplacian's eigenvectors, so the steps are summed as
    a geometric series, and their number costs nothing.
    """
    from scipy import fft

    rows, columns = (4 * np.sin(np.pi / 2 * np.arange(n) / n) ** 2 for n in start.shape)
    spectrum = fft.dctn(_divergence(gradients(start) - wanted), overwrite_x=True)
    eigenvalues = np.add.outer(rows, columns, dtype=np.float32)
    eigenvalues[0, 0], spectrum[0, 0] = 1, 0  # gradients say nothing of the mean
    spectrum *= -np.expm1(steps * np.log1p(-_RATE * eigenvalues)) / eigenvalues
    return np.asarray(start + fft.idctn(spectrum, overwrite_x=True))


def _divergence(field: Array) -> Array:
    """The negative transpose of ``gradients``: nothing flows through the image's edge."""
    across, down = field.real[:, 1:], field.imag[1:]
    total = np.zeros(field.shape, np.float32)
    total[:, :-1] += across
    total[:, 1:] -= across
    total[:-1] += down
    total[1:] -= down
    return total
