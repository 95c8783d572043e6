// The quality network's loops between its matrix products. A band's rows lie end to end.
#include "export.h"

namespace {

constexpr Index pool = 26;

void gather_taps(In<float, 2> rows, Index size, Out<float, 2> taps) {
    const Index span = rows.shape[1] - size + 1;
    for (Index tap = 0; tap < size * size; ++tap) {
        for (Index y = 0; y <= rows.size() - size; ++y) {
            const float* const source = &rows[y + tap / size][tap % size];
            __builtin_memcpy(&taps[tap][y * span], source, span * sizeof(float));
        }
    }
}

// Van Herk's method: a window of 26 rows is a suffix of one band and a prefix of the next.
void pool_columns(In<float> upper, In<float> lower, float sign, Out<float> running,
                  Out<float> out) {
    const Index span = running.size();
    fill(running.data, span, -highest<float>);
    for (Index y = pool - 1; y >= 0; --y) {
        IN_LANES
        for (Index x = 0; x < span; ++x) {
            running[x] = out[y * span + x] = max(running[x], sign * upper[y * span + x]);
        }
    }
    fill(running.data, span, -highest<float>);
    for (Index y = 1; y < pool; ++y) {
        IN_LANES
        for (Index x = 0; x < span; ++x) {
            running[x] = max(running[x], sign * lower[(y - 1) * span + x]);
            out[y * span + x] = max(out[y * span + x], running[x]);
        }
    }
}

INLINE float largest(const float* values, Index second, Index third) {
    return max(max(values[0], values[second]), values[third]);
}

// Windows of 26 columns, as 3, then 9, then 9 + 9 + 8: every step is a vector operation.
void pool_rows(Out<float> values, Out<float> threes, float sign, Out<float> out) {
    const Index span = values.size() / pool, width = out.size() / pool;
    IN_LANES
    for (Index i = 0; i < values.size() - 2; ++i) threes[i] = largest(&values[i], 1, 2);
    IN_LANES
    for (Index i = 0; i < values.size() - 8; ++i) values[i] = largest(&threes[i], 3, 6);
    for (Index y = 0; y < pool; ++y) {
        IN_LANES
        for (Index x = 0; x < width; ++x) {
            out[y * width + x] = sign * largest(&values[y * span + x], 9, 17);
        }
    }
}

void pool_band(In<float, 2> upper, In<float, 2> lower, Out<float> running, Out<float, 2> scratch,
               Out<float, 2> pooled) {
    const Index filters = upper.size();
    for (Index channel = 0; channel < filters; ++channel) {
        for (Index half = 0; half < 2; ++half) {
            const float sign = half ? -1 : 1; // a minimum is the maximum of the negatives, negated
            pool_columns(upper[channel], lower[channel], sign, running, scratch[0]);
            pool_rows(scratch[0], scratch[1], sign, pooled[half * filters + channel]);
        }
    }
}

void rectify_and_sum(In<float, 2> hidden, In<float> bias, In<float> weights, Out<float> out) {
    fill(out.data, out.size(), 0.0f);
    for (Index unit = 0; unit < hidden.size(); ++unit) {
        const auto values = hidden[unit];
        const float shift = bias[unit], weight = weights[unit];
        IN_LANES
        for (Index i = 0; i < out.size(); ++i) out[i] += weight * max(values[i] + shift, 0.0f);
    }
}

} // namespace

EXPORT(gather_taps)
EXPORT(pool_band)
EXPORT(rectify_and_sum)
