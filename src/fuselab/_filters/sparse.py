"""Sparse codes over a dictionary whose rows are atoms of unit length, and learning one."""

from typing import NamedTuple

import numpy as np

from .._core.arrays import Array
from .._core.work import for_each, serial_blas, spans
from .._native.filters import pursue

_SIGNALS_A_TASK = 1024


class Codes(NamedTuple):
    """Signal ``i`` is about ``values[i] @ dictionary[atoms[i]]``. Unused places have value 0."""

    atoms: Array
    values: Array


def sparse_codes(
    signals: Array, dictionary: Array, *, tolerance: float = 0.0, most: int | None = None
) -> Codes:
    """Orthogonal matching pursuit (Pati, Rezaiifar and Krishnaprasad 1993) on each row.

    It adds atoms until the residual's length is within ``tolerance``, or it has ``most``.
    """
    dictionary = dictionary.astype(np.float32, copy=False)
    length = dictionary.shape[1]
    shape = len(signals), length if most is None else most
    codes = Codes(np.zeros(shape, np.int32), np.zeros(shape, np.float32))

    def extended(rows: Array) -> Array:
        rows = rows.astype(np.float32, copy=False)
        return np.ascontiguousarray(np.hstack([rows @ dictionary.T, rows]))

    def code(span: slice) -> None:
        pursue(extended(signals[span]), atoms, tolerance, codes.atoms[span], codes.values[span])

    with serial_blas():
        atoms = extended(dictionary)
        for_each(code, spans(len(signals), _SIGNALS_A_TASK))
    return codes


def improve_dictionary(signals: Array, dictionary: Array, sparsity: int) -> tuple[Array, float]:
    """One round of K-SVD (Aharon, Elad and Bruckstein 2006), and the RMS error that it leaves.

    An atom that no signal uses gives way to the signal that is represented worst.
    """
    atoms, values = sparse_codes(signals, dictionary, most=sparsity)
    dictionary = dictionary.astype(np.float64)
    residuals = signals.astype(np.float64)
    for place in range(sparsity):
        residuals -= values[:, place, None] * dictionary[atoms[:, place]]
    worst_first = iter(np.argsort(-np.square(residuals).sum(1), kind="stable"))
    with serial_blas():
        for number, atom in enumerate(dictionary):
            users, places = np.nonzero((atoms == number) & (values != 0))
            if len(users) == 0:
                signal = signals[next(worst_first)]
                atom[:] = signal / np.linalg.norm(signal)
                continue
            owed = residuals[users] + np.outer(values[users, places], atom)
            atom[:] = np.linalg.eigh(owed.T @ owed).eigenvectors[:, -1]  # first singular vector
            residuals[users] = owed - np.outer(owed @ atom, atom)
    return dictionary.astype(np.float32), float(np.sqrt(np.square(residuals).mean()))
