// Resampling along columns with a Lanczos-3 kernel. Two such passes make a warp.
#include "export.h"

namespace {

constexpr int taps = 6, centre_tap = 2;
constexpr float farthest = 1e9f; // rows; it keeps a wild transform's rows convertible

// The rows of `weights` are the taps'. The centre tap needs none, so its row holds the phases.
void weigh_taps(In<float, 2> polynomials, Out<float, 2> weights) {
    const auto phases = weights[centre_tap];
    for (int tap = 0; tap < taps; ++tap) {
        if (tap == centre_tap) continue;
        const auto terms = polynomials[tap];
        const float a = terms[0], b = terms[1], c = terms[2], d = terms[3];
        const auto target = weights[tap];
        IN_LANES
        for (Index x = 0; x < phases.size(); ++x) {
            const float t = phases[x];
            target[x] = t * (a + t * (b + t * (c + t * d)));
        }
    }
}

// Columns `start` to `stop` of one output row, which all read the same six source rows.
template <class Pixel>
INLINE void resample_run(In<Pixel, 3> source, Index row, Out<float, 2> weights, Index start,
                         Index stop, Out<float, 3> out, Index y) {
    const auto w0 = weights[0], w1 = weights[1], w3 = weights[3], w4 = weights[4], w5 = weights[5];
    for (Index channel = 0; channel < source.size(); ++channel) {
        const auto plane = source[channel];
        const auto at = [&](Index step) {
            return plane[clamp<Index>(row + step, 0, plane.size() - 1)];
        };
        const auto r0 = at(-2), r1 = at(-1), r2 = at(0), r3 = at(1), r4 = at(2), r5 = at(3);
        const auto target = out[channel][y];
        IN_LANES
        for (Index x = start; x < stop; ++x) {
            const float centre = r2[x];
            target[x] = centre + w0[x] * (r0[x] - centre) + w1[x] * (r1[x] - centre) +
                        w3[x] * (r3[x] - centre) + w4[x] * (r4[x] - centre) +
                        w5[x] * (r5[x] - centre);
        }
    }
}

template <class Pixel>
void resample_columns(In<Pixel, 3> source, In<double, 2> ratio, In<float, 2> polynomials,
                      Out<float, 2> weights, Out<i32> wholes, Out<float, 3> out) {
    const i32 width = i32(wholes.size());
    const auto above = ratio[0], below = ratio[1];
    const auto phases = weights[centre_tap];
    for (Index y = 0; y < out.shape[1]; ++y) {
        const double down = double(y);
        const double slope = above[0] + above[3] * down, origin = above[1] * down + above[2];
        const double taper = below[0] + below[3] * down, divisor = below[1] * down + below[2];
        // The whole part is split off, so that a float can hold the rest.
        const double base = floor(clamp<double>(origin / divisor, -farthest, farthest));
        const float a = float(slope - base * taper), b = float(origin - base * divisor);
        const float c = float(taper), d = float(divisor);
        IN_LANES
        for (i32 x = 0; x < width; ++x) {
            const float row = clamp((a * float(x) + b) / (c * float(x) + d), -farthest, farthest);
            wholes[x] = i32(floor(row));
            phases[x] = row - floor(row);
        }
        weigh_taps(polynomials, weights);
        for (Index start = 0, stop = 0; start < width; start = stop) {
            stop = start + 1;
            for (Index beyond = width; stop < beyond;) { // the row is monotonic in x, so bisect
                const Index middle = (stop + beyond) / 2;
                if (wholes[middle] == wholes[start]) {
                    stop = middle + 1;
                } else {
                    beyond = middle;
                }
            }
            resample_run(source, Index(base) + wholes[start], weights, start, stop, out, y);
        }
    }
}

template <class Pixel>
void resample_columns_at(In<Pixel, 3> source, In<float, 2> rows, In<float, 2> polynomials,
                         Out<float, 2> weights, Out<i32> wholes, Out<float, 3> out) {
    const Index width = wholes.size();
    const auto phases = weights[centre_tap];
    for (Index y = 0; y < rows.size(); ++y) {
        const auto wanted = rows[y];
        IN_LANES
        for (Index x = 0; x < width; ++x) {
            const float row = clamp(wanted[x], -farthest, farthest);
            wholes[x] = i32(floor(row));
            phases[x] = row - floor(row);
        }
        weigh_taps(polynomials, weights);
        for (Index start = 0, stop = 1; stop <= width; ++stop) {
            if (stop == width || wholes[stop] != wholes[start]) {
                resample_run(source, wholes[start], weights, start, stop, out, y);
                start = stop;
            }
        }
    }
}

void source_places(In<float, 2> offsets, In<float> matrix, Out<float, 2> xs, Out<float, 2> ys) {
    const float a = matrix[0], b = matrix[1], c = matrix[2], d = matrix[3], e = matrix[4];
    const float f = matrix[5], g = matrix[6], h = matrix[7], i = matrix[8];
    for (Index y = 0; y < xs.size(); ++y) {
        const auto moves = offsets[y];
        const auto across = xs[y], down = ys[y];
        IN_LANES
        for (Index x = 0; x < across.size(); ++x) {
            const float u = float(i32(x)) + moves[2 * x], v = float(y) + moves[2 * x + 1];
            const float scale = 1 / (g * u + h * v + i);
            across[x] = (a * u + b * v + c) * scale;
            down[x] = (d * u + e * v + f) * scale;
        }
    }
}

void crossings(In<float, 2> xs, In<float, 2> ys, Out<float, 2> out) {
    const Index last = xs.shape[1] - 1;
    for (Index y = 0; y < xs.size(); ++y) {
        const auto across = xs[y], down = ys[y];
        const auto target = out[y];
        Index before = 0;
        for (Index x = 0; x < target.size(); ++x) {
            const float column = float(x);
            while (before < last - 1 && across[before + 1] < column) ++before;
            const Index after = min(before + 1, last);
            const float share =
                (column - across[before]) / max(across[after] - across[before], 1e-3f);
            target[x] = down[before] + clamp(share, 0.0f, 1.0f) * (down[after] - down[before]);
        }
    }
}

template <class Pixel>
void store_gained(In<float, 2> values, In<float> gains, double low, double high,
                  Out<Pixel, 2> out) {
    const float bottom = is_whole<Pixel> ? 0 : -highest<Pixel>;
    const float least = float(clamp<double>(low, bottom, highest<Pixel>));
    const float most = float(clamp<double>(high, bottom, highest<Pixel>));
    for (Index channel = 0; channel < values.size(); ++channel) {
        const auto source = values[channel];
        const auto target = out[channel];
        const float gain = gains[channel];
        IN_LANES
        for (Index x = 0; x < source.size(); ++x) {
            target[x] = as_pixel<Pixel>(clamp(source[x] * gain, least, most));
        }
    }
}

} // namespace

EXPORT_FOR_PIXELS(resample_columns)
EXPORT_FOR_PIXELS(resample_columns_at)
EXPORT(source_places)
EXPORT(crossings)
EXPORT_FOR_PIXELS(store_gained)
