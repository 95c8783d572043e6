// Mirrored edges, and one row of Burt and Adelson's EXPAND.
#pragma once

#include "array.h"

namespace {

INLINE Index mirror(Index index, Index length) {
    if (index >= 0 && index < length) return index;
    const Index period = max<Index>(2 * length - 2, 1);
    index = abs(index) % period;
    return min(index, period - index);
}

// Fill the two spare entries before a row, and the two after it.
INLINE void mirror_ends(float* row, Index length) {
    for (Index i = 1; i <= 2; ++i) {
        row[-i] = row[mirror(-i, length)];
        row[length - 1 + i] = row[mirror(length - 1 + i, length)];
    }
}

// Row `y` of the plane at twice its size. `padded` has room for one of its rows and two more.
inline void expand_row(In<float, 2> plane, Index y, float* padded, Out<float> target) {
    const Index height = plane.shape[0], width = plane.shape[1], middle = y / 2;
    const auto a = plane[mirror(middle - 1, height)], b = plane[middle];
    const auto c = plane[min(middle + 1, height - 1)];
    const float wa = y % 2 ? 0 : 1, wb = y % 2 ? 4 : 6, wc = y % 2 ? 4 : 1;
    float* const inner = padded + 1;
    IN_LANES
    for (Index x = 0; x < width; ++x) inner[x] = (wa * a[x] + wb * b[x] + wc * c[x]) * (1.0f / 64);
    inner[-1] = inner[min<Index>(1, width - 1)];
    inner[width] = inner[width - 1];
    const Index pairs = target.size() / 2;
    IN_LANES
    for (Index x = 0; x < pairs; ++x) {
        target[2 * x] = inner[x - 1] + 6 * inner[x] + inner[x + 1];
        target[2 * x + 1] = 4 * (inner[x] + inner[x + 1]);
    }
    if (target.size() % 2) {
        target[2 * pairs] = inner[pairs - 1] + 6 * inner[pairs] + inner[pairs + 1];
    }
}

} // namespace
