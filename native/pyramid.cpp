// Burt and Adelson's REDUCE and EXPAND, a row at a time, on single planes with mirrored edges.
#include "pyramid.h"

#include "export.h"

namespace {

template <class Pixel>
void reduce_rows(In<Pixel, 2> plane, Index first, Index height, Index top, Out<float> padded,
                 Out<float, 2> out) {
    const Index width = plane.shape[1];
    float* const inner = padded.data + 2;
    for (Index y = 0; y < out.size(); ++y) {
        const auto at = [&](Index step) {
            return plane[mirror(2 * (top + y) + step, height) - first];
        };
        const auto a = at(-2), b = at(-1), c = at(0), d = at(1), e = at(2);
        const auto target = out[y];
        IN_LANES
        for (Index x = 0; x < width; ++x) {
            inner[x] = float(a[x] + e[x] + 4 * (b[x] + d[x]) + 6 * c[x]);
        }
        mirror_ends(inner, width);
        IN_LANES
        for (Index x = 0; x < target.size(); ++x) {
            const float outer = padded[2 * x] + padded[2 * x + 4];
            const float near = padded[2 * x + 1] + padded[2 * x + 3];
            target[x] = (outer + 4 * near + 6 * padded[2 * x + 2]) * (1.0f / 256);
        }
    }
}

void expand_rows(In<float, 2> plane, Index top, Out<float> padded, Out<float, 2> out) {
    for (Index y = 0; y < out.size(); ++y) expand_row(plane, top + y, padded.data, out[y]);
}

} // namespace

EXPORT_FOR_PIXELS(reduce_rows)
EXPORT(expand_rows)
