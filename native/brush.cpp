// How much of each pixel a stroke covers.
#include "export.h"

namespace {

struct Span {
    i32 start, stop;
};

Span reached(double one, double other, double radius, Index length) {
    const auto within = [&](double place) { return i32(clamp(place, 0.0, double(length))); };
    return {within(min(one, other) - radius), within(max(one, other) + radius + 2)};
}

void cover(In<double, 2> points, double radius, double softness, Out<double, 2> out) {
    const Index height = out.shape[0], width = out.shape[1], last = points.size() - 1;
    // Until the end, `out` holds the squared distance to the nearest segment.
    for (Index y = 0; y < height; ++y) fill(out[y].data, width, 4 * radius * radius);
    for (Index index = 0; index < max<Index>(last, 1); ++index) {
        const auto from = points[index], to = points[min(index + 1, last)];
        const double x0 = from[0], y0 = from[1], dx = to[0] - x0, dy = to[1] - y0;
        const double per_length = 1 / max(dx * dx + dy * dy, 1e-12);
        const Span rows = reached(y0, to[1], radius, height);
        const Span columns = reached(x0, to[0], radius, width);
        for (i32 y = rows.start; y < rows.stop; ++y) {
            const auto row = out[y];
            IN_LANES
            for (i32 x = columns.start; x < columns.stop; ++x) {
                const double u = x - x0, v = y - y0;
                const double along = clamp((u * dx + v * dy) * per_length, 0.0, 1.0);
                const double across = u - along * dx, down = v - along * dy;
                row[x] = min(row[x], across * across + down * down);
            }
        }
    }
    const double edge = softness * radius;
    for (Index y = 0; y < height; ++y) {
        const auto row = out[y];
        IN_LANES
        for (Index x = 0; x < width; ++x) {
            const double depth = radius - sqrt(row[x]);
            const double share = depth < 0 ? 0 : depth < edge ? depth / edge : 1;
            row[x] = share * share * (3 - 2 * share);
        }
    }
}

} // namespace

EXPORT(cover)
