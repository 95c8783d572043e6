// The compiler's portable vectors, which become SSE, AVX2 or NEON.
#pragma once

#include "array.h"

namespace {

#ifdef __AVX2__
constexpr Index lanes = 8;
#else
constexpr Index lanes = 4;
#endif

using Floats = float __attribute__((vector_size(4 * lanes)));
using Doubles = double __attribute__((vector_size(4 * lanes)));
using FourFloats = float __attribute__((vector_size(16)));

template <class Vector = Floats, class T> INLINE Vector load(const T* values) {
    Vector vector;
    __builtin_memcpy(&vector, values, sizeof vector);
    return vector;
}

template <class Vector, class T> INLINE void store(T* values, Vector vector) {
    __builtin_memcpy(values, &vector, sizeof vector);
}

INLINE float dot(const float* first, const float* second, Index count) {
    Floats even = {}, odd = {}; // two sums, so that neither waits for its last addition
    Index i = 0;
    for (; i + 2 * lanes <= count; i += 2 * lanes) {
        even += load(first + i) * load(second + i);
        odd += load(first + i + lanes) * load(second + i + lanes);
    }
    even += odd;
    float total = 0;
    for (int lane = 0; lane < lanes; ++lane) total += even[lane];
    for (; i < count; ++i) total += first[i] * second[i];
    return total;
}

} // namespace
