// Series in place of exp, log and arctan, whose library versions do not run in vector lanes.
#pragma once

#include "array.h"

namespace {

constexpr u32 mantissa_bits = 52;

INLINE float exp_near_zero(float t) {
    const float tail = 1.0f / 24 + t * (1.0f / 120 + t * (1.0f / 720 + t * (1.0f / 5040)));
    return 1 + t * (1 + t * (1.0f / 2 + t * (1.0f / 6 + t * tail)));
}

// To a float's precision, within 80 of zero.
INLINE float fine_exp(float x) {
    constexpr float exact_part = 0.693359375f; // of ln 2; its product with `twos` is not rounded
    x = clamp(x, -80.0f, 80.0f);
    const float twos = floor(x * float(1 / ln2) + 0.5f);
    const float t = x - twos * exact_part - twos * float(ln2 - exact_part);
    return exp_near_zero(t) * same_bits<float>(u32(i32(twos) + 127) << 23U);
}

// From -16 up, as the 16th power of a series. It is rough only where it is huge.
INLINE float one_plus_exp(float x) {
    float power = exp_near_zero(clamp(x, -16.0f, 32.0f) * (1.0f / 16));
    power *= power;
    power *= power;
    power *= power;
    return 1 + power * power;
}

// Of sides that are not negative, to 2e-7: folded to within pi/8 of zero, then Taylor's series.
INLINE float arctan(float rise, float run) {
    const float low = min(rise, run), high = max(max(rise, run), 1e-20f);
    const bool folded = low > 0.41421356f * high;
    const float t = (folded ? low - high : low) / (folded ? low + high : high), s = t * t;
    const float tail = 1.0f / 9 - s * (1.0f / 11 - s * (1.0f / 13));
    const float series = t * (1 - s * (1.0f / 3 - s * (1.0f / 5 - s * (1.0f / 7 - s * tail))));
    const float angle = series + (folded ? float(pi / 4) : 0);
    return rise > run ? float(pi / 2) - angle : angle;
}

// `x log |x|` to 1e-12, and 0 at 0.
INLINE double x_log_x(double x) {
    constexpr uint64_t one = 0x3FF0000000000000, root_half = 0x3FE6A09E667F3BCD;
    const uint64_t bits = same_bits<uint64_t>(abs(x));
    const uint64_t exponent = (bits + (one - root_half)) >> mantissa_bits;
    const double near_one = same_bits<double>(bits + one - (exponent << mantissa_bits));
    // The exponent is read as the low bits of 2^52, since AVX2 cannot convert 64-bit numbers.
    const double twos = same_bits<double>(exponent | 0x4330000000000000U) - (0x1p52 + 1023);
    const double t = (near_one - 1) / (near_one + 1), s = t * t;
    const double tail = 2.0 / 7 + s * (2.0 / 9 + s * (2.0 / 11 + s * (2.0 / 13)));
    return x * (twos * ln2 + t * (2 + s * (2.0 / 3 + s * (2.0 / 5 + s * tail))));
}

} // namespace
