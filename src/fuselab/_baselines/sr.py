"""Sparse representation.

B. Yang and S. Li, "Multifocus image fusion and restoration with sparse representation", IEEE
Transactions on Instrumentation and Measurement 59(4), 2010.

Each 8x8 patch is coded by orthogonal matching pursuit. The source whose code has the largest L1
norm gives the fused patch, and overlapping patches are averaged.

Choices: the dictionary is fuselab's own, a tie goes to the earlier source, and colour follows the
choice made on the gray. Departures: as in the program of Liu, Liu and Wang (2015), a patch is coded
less its mean, and patches are 2 pixels apart; the paper's ``step=1`` takes four times as long. The
winning patch is copied, not rebuilt from its code. The two differ by at most the tolerance, by
default 0.0125 levels RMS, so a larger tolerance changes the choice but removes no noise.
"""

from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta
from numpy.lib.stride_tricks import sliding_window_view

from .._core.arrays import Array, to_gray
from .._core.options import Options
from .._core.work import spans
from .._filters.sparse import sparse_codes
from .dictionary import PATCH, load_dictionary
from .sources import Sources

Step = Annotated[int, Meta(ge=1, le=PATCH, description="pixels from one 8x8 patch to the next")]
Tolerance = Annotated[
    float, Meta(ge=0.01, le=100, description="the L2 error, in levels, at which a code is complete")
]
_PATCHES_AT_ONCE = 2**14


class SrOptions(Options, frozen=True, kw_only=True):
    step: Step = 2
    tolerance: Tolerance = 0.1


def fuse_sr(sources: Sources, options: SrOptions) -> Array:
    grays = (to_gray(source) for source in sources)
    vote = PatchVote(next(grays), options)
    for gray in grays:
        vote.add(gray)
    fused = np.zeros((), np.float32)
    for number, source in enumerate(sources):
        share = vote.share(number)
        fused = fused + source * (share if source.ndim == 2 else share[..., None])
    return fused


class PatchVote:
    """The max-L1 rule: which of the gray images so far has the most active code in each patch."""

    def __init__(self, first: Array, options: SrOptions) -> None:
        self._size = first.shape
        self._tolerance = options.tolerance
        self._tops, self._lefts = (_starts(length, options.step) for length in first.shape)
        self._best = self._activity(first)
        self._winner = np.zeros(self._best.shape, np.int32)
        self._count = 1

    def add(self, gray: Array) -> None:
        activity = self._activity(gray)
        self._winner[activity > self._best] = self._count
        np.maximum(self._best, activity, out=self._best)
        self._count += 1

    def share(self, number: int) -> Array:
        """For each pixel, the part of the patches over it that this image has won."""
        return np.asarray(self._covering(self._winner == number) / self._covering(True))

    def _activity(self, gray: Array) -> Array:
        whole = np.pad(gray, [(0, max(PATCH - length, 0)) for length in gray.shape], "symmetric")
        windows = sliding_window_view(whole, (PATCH, PATCH))
        activity = np.empty((len(self._tops), len(self._lefts)), np.float32)
        for rows in spans(len(self._tops), max(_PATCHES_AT_ONCE // len(self._lefts), 1)):
            patches = windows[np.ix_(self._tops[rows], self._lefts)].reshape(-1, PATCH * PATCH)
            patches -= patches.mean(1, keepdims=True)
            codes = sparse_codes(patches, load_dictionary(), tolerance=self._tolerance)
            activity[rows] = np.abs(codes.values).sum(1).reshape(-1, len(self._lefts))
        return activity

    def _covering(self, counted: Array | bool) -> Array:
        corners = np.zeros(self._size, np.float32)
        corners[np.ix_(self._tops, self._lefts)] = counted
        return cv2.boxFilter(
            corners,
            -1,
            (PATCH, PATCH),
            anchor=(PATCH - 1, PATCH - 1),
            normalize=False,
            borderType=cv2.BORDER_CONSTANT,
        )


def _starts(length: int, step: int) -> Array:
    """Every ``step``, and one more patch at the far edge so that no pixel is left out."""
    last = max(length - PATCH, 0)
    return np.append(np.arange(0, last, step), last)
