"""The adaptive method's loops over each frame. Images are ``(channels, rows, columns)``."""

import numpy as np

from ..._core.arrays import Array
from ..._core.jit import inner_kernel, kernel
from ..._filters.pyramid_kernels import expand_rows, mirror, mirror_ends

F = np.float32


@inner_kernel
def _band_row(plane: Array, y: int, finest: bool, three: Array, five: Array, out: Array) -> None:
    """A row of ``plane - blur(plane)``, where the blur is [1, 2, 1] / 4 along each axis.

    For the ``finest`` level that is blurred once more and tripled, because its highest frequencies
    are mostly noise, and resampling weakens them by different amounts in each frame.
    """
    height, width = plane.shape
    b, c, d = plane[mirror(y - 1, height)], plane[y], plane[mirror(y + 1, height)]
    inner = three[2:]
    for x in range(width):
        inner[x] = F(b[x]) + F(d[x]) + F(2) * F(c[x])
    mirror_ends(three, 2)
    if not finest:
        for x in range(width):
            out[x] = F(c[x]) - (three[x + 1] + three[x + 3] + F(2) * three[x + 2]) * F(1 / 16)
        return
    a, e, wide = plane[mirror(y - 2, height)], plane[mirror(y + 2, height)], five[2:]
    for x in range(width):
        wide[x] = F(a[x]) + F(e[x]) - F(2) * F(c[x]) + F(4) * inner[x]
    mirror_ends(five, 2)
    for x in range(width):
        once = three[x + 1] + three[x + 3] + F(2) * three[x + 2]
        twice = five[x] + five[x + 4] + F(4) * (five[x + 1] + five[x + 3]) + F(6) * five[x + 2]
        out[x] = once * F(3 / 16) - twice * F(3 / 256)


@kernel
def add_contrast(planes: Array, top: int, finest: bool, terms: Array, out: Array) -> None:
    """Add ``sqrt(terms . (luma energy, chroma energy, 1))`` of the rows from ``top`` to ``out``."""
    channels, _, width = planes.shape
    three, five = np.empty(width + 4, np.float32), np.empty(width + 4, np.float32)
    bands = np.empty((channels, width), np.float32)
    luma, chroma, floor = F(terms[0]), F(terms[1]), F(terms[2])
    for y in range(out.shape[0]):
        for channel in range(channels):
            _band_row(planes[channel], top + y, finest, three, five, bands[channel])
        red, green, blue, target = bands[0], bands[channels // 2], bands[channels - 1], out[y]
        for x in range(width):
            mean = (red[x] + green[x] + blue[x]) * F(1 / 3)
            r, g, b = red[x] - mean, green[x] - mean, blue[x] - mean
            total = luma * mean * mean + chroma * (r * r + g * g + b * b) * F(1 / 3) + floor
            target[x] += np.sqrt(max(total, F(1e-12)))


@kernel
def admit(focus: Array, power: int, best: Array, total: Array, share: Array) -> None:
    """A new frame's ``share`` of the weights so far, where a weight is ``focus ** power``.

    ``total`` sums the weights relative to that of the ``best`` focus so far, so none overflows.
    It is updated here; the caller then updates ``best``.
    """
    width = focus.shape[1]
    base, ratio = np.empty(width, np.float32), np.empty(width, np.float32)
    least = F(1e-12 ** (1 / power))  # smaller ratios would end as slow subnormal numbers
    for y in range(focus.shape[0]):
        new, old, sums, out = focus[y], best[y], total[y], share[y]
        for x in range(width):
            base[x] = max(min(new[x], old[x]) / max(new[x], old[x]), least)
            ratio[x] = 1
        remaining = power
        while remaining:
            if remaining & 1:
                for x in range(width):
                    ratio[x] *= base[x]
            remaining >>= 1
            if remaining:
                for x in range(width):
                    base[x] *= base[x]
        for x in range(width):
            wins = new[x] > old[x]
            weight = F(1) if wins else ratio[x]
            sums[x] = sums[x] * (ratio[x] if wins else F(1)) + weight
            out[x] = weight / sums[x]


@kernel
def track_noise(share: Array, noise_left: Array) -> None:
    """Update the sum of the squared weights, which is the share of one frame's noise variance."""
    for y in range(share.shape[0]):
        shares, left = share[y], noise_left[y]
        for x in range(shares.size):
            kept = F(1) - shares[x]
            left[x] = kept * kept * left[x] + shares[x] * shares[x]


@kernel
def blend_band(planes: Array, coarser: Array, share: Array, top: int, blend: Array) -> None:
    """Mix ``planes - expand(coarser)`` into ``blend`` by ``share``, whose first row is ``top``."""
    rows, width = share.shape
    smooth = np.empty((1, width), np.float32)
    for y in range(rows):
        shares, low = share[y], smooth[0]
        for channel in range(planes.shape[0]):
            expand_rows(coarser[channel], top + y, smooth)
            source, target = planes[channel, top + y], blend[channel, top + y]
            for x in range(width):
                target[x] += shares[x] * (source[x] - low[x] - target[x])


@kernel
def blend_frame(
    planes: Array, share: Array, top: int, stop: int, unit: np.float32, mean: Array, extremes: Array
) -> None:
    """Mix some rows of a frame into their band by a half-size ``share``, and track the extremes.

    The ``mean`` holds values times ``unit``, and is of whole numbers unless that is 1.
    """
    width = planes.shape[2]
    expanded = np.empty((1, width), np.float32)
    shares = expanded[0]
    for y in range(stop - top):
        expand_rows(share, top + y, expanded)
        for channel in range(planes.shape[0]):
            source, target = planes[channel, top + y], mean[channel, y]
            low, high = extremes[0, channel, y], extremes[1, channel, y]
            if unit == 1:
                for x in range(width):
                    target[x] = F(target[x]) + shares[x] * (F(source[x]) - F(target[x]))
            else:
                for x in range(width):
                    old = F(target[x])
                    target[x] = np.int32(old + shares[x] * (F(source[x]) * unit - old) + F(0.5))
            for x in range(width):
                low[x], high[x] = min(low[x], source[x]), max(high[x], source[x])


@kernel
def band_energies(band: Array, top: int, out: Array) -> None:
    """The squares of luma (``out[0]``) and chroma (``out[1]``) of the rows from ``top``."""
    channels = band.shape[0]
    for y in range(out.shape[1]):
        red, green, blue = band[0, top + y], band[channels // 2, top + y], band[-1, top + y]
        luma, chroma = out[0, y], out[1, y]
        for x in range(luma.size):
            mean = (red[x] + green[x] + blue[x]) * F(1 / 3)
            r, g, b = red[x] - mean, green[x] - mean, blue[x] - mean
            luma[x], chroma[x] = mean * mean, (r * r + g * g + b * b) * F(1 / 3)


@kernel
def apply_gains(band: Array, top: int, gains: Array) -> None:
    """Scale the luma of the rows from ``top`` by ``gains[0]``, and their chroma by ``gains[1]``."""
    channels, _, width = band.shape
    mean = np.empty(width, np.float32)
    for y in range(gains.shape[1]):
        red, green, blue = band[0, top + y], band[channels // 2, top + y], band[-1, top + y]
        for x in range(width):
            mean[x] = (red[x] + green[x] + blue[x]) * F(1 / 3)
        luma, chroma = gains[0, y], gains[1, y]
        for channel in range(channels):
            values = band[channel, top + y]
            for x in range(width):
                values[x] = luma[x] * mean[x] + chroma[x] * (values[x] - mean[x])
