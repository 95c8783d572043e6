// Phase congruency at each pixel of a band. Complex values come as pairs of floats.
#include "export.h"
#include "series.h"

namespace {

constexpr float epsilon = 1e-4f;
constexpr double angular_sigma = pi / 6 / 1.2;
constexpr u32 bin_shift = 19; // leaves the exponent and four bits: sixteen bins to an octave

void angular_spread(In<float> direction, double angle, Out<float> out) {
    IN_LANES
    for (Index i = 0; i < out.size(); ++i) {
        const float apart = abs(direction[i] - float(angle));
        const float turn = min(apart, float(2 * pi) - apart);
        out[i] = fine_exp(turn * turn * float(-0.5 / (angular_sigma * angular_sigma)));
    }
}

void apply_filter(In<float> spectrum, In<float> spread, In<float> radial, Out<float> out) {
    IN_LANES
    for (Index i = 0; i < spread.size(); ++i) {
        const float gain = spread[i] * radial[i], even = spectrum[2 * i], odd = spectrum[2 * i + 1];
        out[2 * i] = even * gain;
        out[2 * i + 1] = odd * gain;
    }
}

void powers(In<float> response, Out<float> out) {
    IN_LANES
    for (Index i = 0; i < out.size(); ++i) {
        out[i] = response[2 * i] * response[2 * i] + response[2 * i + 1] * response[2 * i + 1];
    }
}

// Moves the few values around the median to the front, and says how many those are and how many
// were lower. Positive floats sort as their bits do. `counts` starts as zeros.
void near_median(Out<u32> bits, Out<i64> counts, Out<i64> near_and_lower) {
    const Index size = bits.size();
    for (Index i = 0; i < size; ++i) ++counts[bits[i] >> bin_shift];
    u32 first = 0;
    Index lower = 0, found = 0;
    while (lower + counts[first] <= (size - 1) / 2) lower += counts[first++];
    u32 last = first;
    for (Index count = counts[first]; lower + count <= size / 2;) count += counts[++last];
    for (Index i = 0; i < size; ++i) {
        const u32 value = bits[i];
        bits[found] = value;
        found += (value >> bin_shift) - first <= last - first;
    }
    near_and_lower[0] = found;
    near_and_lower[1] = lower;
}

void weighted_energy(In<float, 2> responses, double noise, Out<float> energy,
                     Out<float> amplitude) {
    constexpr int scales = 4;
    IN_LANES
    for (Index i = 0; i < energy.size(); ++i) {
        float even = 0, odd = 0, total = 0, largest = 0, agreed = 0;
        UNROLLED
        for (int scale = 0; scale < scales; ++scale) {
            const float e = responses[scale][2 * i], o = responses[scale][2 * i + 1];
            const float size = sqrt(e * e + o * o);
            even += e;
            odd += o;
            total += size;
            largest = max(largest, size);
        }
        UNROLLED
        for (int scale = 0; scale < scales; ++scale) {
            const float e = responses[scale][2 * i], o = responses[scale][2 * i + 1];
            agreed += e * even + o * odd - abs(o * even - e * odd);
        }
        const float above = agreed / (sqrt(even * even + odd * odd) + epsilon) - float(noise);
        const float width = total / (largest + epsilon) * (1.0f / scales);
        energy[i] = max(above, 0.0f) / (1 + fine_exp(10 * (0.5f - width)));
        amplitude[i] = total;
    }
}

void add_moments(In<float> energy, In<float> amplitude, double cosine, double sine, Out<float> xx,
                 Out<float> yy, Out<float> xy) {
    IN_LANES
    for (Index i = 0; i < energy.size(); ++i) {
        const float congruency = energy[i] / max(amplitude[i], 1e-20f);
        const float squared = congruency * congruency;
        xx[i] += squared * float(cosine * cosine / 3);
        yy[i] += squared * float(sine * sine / 3);
        // A quarter of the textbook's cross term, as in the code behind the published scores.
        xy[i] += squared * float(cosine * sine / 6);
    }
}

} // namespace

EXPORT(angular_spread)
EXPORT(apply_filter)
EXPORT(powers)
EXPORT(near_median)
EXPORT(weighted_energy)
EXPORT(add_moments)
