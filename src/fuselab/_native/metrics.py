"""The metrics' sums over a strip. Row 0 of any local moments is the fused image's."""

import numpy as np

from .._core.arrays import Array
from .call import call, expect

FLAT = 1e-9
"""A variance under this is float64's rounding on 0..255."""
_MOMENTS = "f64[k,n] f64[k,n] f64[_,n]"


def _expect_sources(variance: Array, with_fused: Array) -> None:
    expect(len(variance) == len(with_fused) + 1, "a covariance for each source")


def ssim_sums(mean: Array, variance: Array, with_fused: Array, c1: float, c2: float) -> Array:
    """For each reference: the sum of SSIM, and that of its contrast and structure terms alone."""
    _expect_sources(variance, with_fused)
    sums = np.empty((len(with_fused), 2))
    call("ssim_sums", f"{_MOMENTS} float float >f64[_,2]", mean, variance, with_fused, c1, c2, sums)
    return sums


def piella_sums(mean: Array, variance: Array, with_fused: Array) -> Array:
    """The sum of the windows' weighted qualities, and that of their weights."""
    _expect_sources(variance, with_fused)
    scratch, sums = np.zeros((3, mean.shape[-1])), np.empty(2)
    form = f"{_MOMENTS} float >f64[3,n] >f64[2]"
    call("piella_sums", form, mean, variance, with_fused, FLAT, scratch, sums)
    return sums


def yang_sum(mean: Array, variance: Array, with_fused: Array, between: Array) -> float:
    form = "f64[3,n] f64[3,n] f64[2,n] f64[1,n] float"
    return call("yang_sum", form, mean, variance, with_fused, between, FLAT)


def keep_best_correlation(variance: Array, covariance: Array, salient: Array, best: Array) -> float:
    """Raise ``best`` to the correlation, which is 0 where not salient, and give its sum."""
    expect(salient.dtype == bool, "a mask")
    form = "f64[2,n] f64[n] u8[n] >f32[n]"
    return call("keep_best_correlation", form, variance, covariance, salient.view(np.uint8), best)


def information_sums(
    variances: Array, with_fused: Array, noise: float, joint_noise: float
) -> Array:
    """Kept and available information: a row for each source, then one for VIFF's choice of them."""
    _expect_sources(variances, with_fused)
    scratch, sums = np.empty((4, variances.shape[-1])), np.empty((len(variances), 2))
    form = "f64[k,n] f64[_,n] float float >f64[4,n] >f64[k,2]"
    call("information_sums", form, variances, with_fused, noise, joint_noise, scratch, sums)
    return sums


def feature_information(source: Array, fused: Array) -> float:
    """The sum of Fast-FMI's normalised mutual information over every 3x3 window."""
    return call("feature_information", "f64[h,w] f64[h,w]", source, fused)


def magnitude(dx: Array, dy: Array) -> Array:
    """As float32. OpenCV's own rounds differently with the arrays' place in memory."""
    expect(dx.dtype == dy.dtype and dx.shape == dy.shape, "slopes of one type and shape")
    out = np.empty(dx.shape, np.float32)
    call("lengths", "i16|f32|f64[n] i16|f32|f64[n] >f32[n]", dx.ravel(), dy.ravel(), out.ravel())
    return out


def polar(dx: Array, dy: Array, signed: bool, rounding: float) -> Array:
    """A row of strengths and a row of angles. Slopes under ``rounding`` count as 0."""
    expect(dx.dtype == dy.dtype, "slopes of one type")
    out = np.empty((2, dx.size), np.float32)
    call("polar", "i16|f64[n] i16|f64[n] int float >f32[2,n]", dx, dy, signed, rounding, out)
    return out


def kept_edges(source: Array, fused: Array, strength_at_ties: bool) -> Array:
    """The sum of Q_G's preservation times the source's strength, and that of the strength."""
    sums = np.empty(2)
    call("kept_edges", "f32[2,n] f32[2,n] int >f64[2]", source, fused, strength_at_ties, sums)
    return sums


def added_edges(source: Array, fused: Array, strongest: Array) -> Array:
    """N^AB/F's weighted loss where the fused edge is the ``strongest``, and its sum of weights."""
    sums = np.empty(2)
    call("added_edges", "f32[2,n] f32[2,n] f32[n] >f64[2]", source, fused, strongest, sums)
    return sums


def mask_contrast(centre: Array, surround: Array) -> None:
    """Overwrite ``centre`` with the masked contrast. It is never 0, so that ratios exist."""
    call("mask_contrast", ">f32[n] f32[n]", centre, surround)


def add_kept_contrast(source: Array, fused: Array, kept: Array, salience: Array) -> None:
    call("add_kept_contrast", "f32[n] f32[n] >f64[n] >f64[n]", source, fused, kept, salience)


def count_levels(levels: Array) -> Array:
    tallies = np.zeros((4, 256), np.int64)
    call("count_levels", "u8[N] >i64[4,256]", levels, tallies)
    return np.asarray(tallies.sum(axis=0))


def count_pairs(first: Array, second: Array) -> Array:
    counts = np.zeros((256, 256), np.uint32)
    call("count_pairs", "u8[N] u8[N] >u32[256,256]", first, second, counts)
    return counts
