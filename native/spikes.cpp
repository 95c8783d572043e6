// Finding single bright pixels in a whole frame.
#include "export.h"

namespace {

// How far a sample stands above the ring two pixels away; nothing if a nearer one is higher.
template <class Pixel> float excess_of(In<Pixel, 2> rows, Index channels, Index y, Index at) {
    const float value = rows[y][at];
    float excess = highest<float>;
    for (Index dy = -2; dy <= 2; ++dy) {
        for (Index dx = -2; dx <= 2; ++dx) {
            const float step = value - rows[y + dy][at + dx * channels];
            if (max(abs(dx), abs(dy)) == 2) {
                excess = min(excess, step);
            } else if (step < 0) {
                return -highest<float>;
            }
        }
    }
    return excess;
}

template <class Pixel>
Index find_spikes(In<Pixel, 2> rows, Index channels, double least, Out<float, 2> out) {
    const Index side = 2 * channels, stop = rows.shape[1] - side;
    const float limit = float(least);
    Index count = 0;
    for (Index y = 2; y < rows.size() - 2; ++y) {
        const auto above = rows[y - 2], row = rows[y], below = rows[y + 2];
        const auto stands_out = [&](Index i) {
            const Pixel cross = max(max(row[i - side], row[i + side]), max(above[i], below[i]));
            return float(row[i] - cross) > limit;
        };
        i32 hits = 0;
        IN_LANES
        for (Index i = side; i < stop; ++i) hits += stands_out(i); // this rules out most rows
        for (Index i = side; hits && i < stop && count < out.size(); ++i) {
            if (!stands_out(i)) continue;
            if (const float excess = excess_of(rows, channels, y, i); excess > limit) {
                const Index x = i / channels;
                const auto spike = out[count++];
                spike[0] = float(x);
                spike[1] = float(y);
                spike[2] = excess;
            }
        }
    }
    return count;
}

} // namespace

EXPORT_FOR_PIXELS(find_spikes)
