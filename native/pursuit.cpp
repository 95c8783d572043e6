// Orthogonal matching pursuit, with the chosen atoms kept orthonormal by Gram-Schmidt.
//
// A vector is held extended: its products with every atom, then the vector itself. That is linear,
// so one update gives both the residual and its correlations, and no step touches the dictionary.
#include "export.h"
#include "lanes.h"

namespace {

constexpr Index at_once = 4;
constexpr float in_span = 1e-6f; // an atom with less energy outside the span adds only rounding

// Where the first largest magnitude is. Floats order as their bits do, and those run in lanes.
Index largest(const float* values, i32 count) {
    const auto magnitude = [&](i32 i) { return same_bits<i32>(abs(values[i])); };
    i32 top = 0, first = count;
    for (i32 i = 0; i < count; ++i) top = max(top, magnitude(i));
    for (i32 i = 0; i < count; ++i) first = min(first, magnitude(i) == top ? i : count);
    return first;
}

// `vector -= shares[:count] @ basis[:count]`. Later shares must be zero.
void project_out(Out<float> vector, Out<float, 2> basis, Out<float> shares, Index count) {
    for (Index j = 0; j < count; j += at_once) {
        const auto a = basis[j], b = basis[j + 1], c = basis[j + 2], d = basis[j + 3];
        const float sa = shares[j], sb = shares[j + 1], sc = shares[j + 2], sd = shares[j + 3];
        IN_LANES
        for (Index i = 0; i < vector.size(); ++i) {
            vector[i] = vector[i] - sa * a[i] - sb * b[i] - sc * c[i] - sd * d[i];
        }
    }
}

// `shares` has each chosen atom's share of the basis before it. It and `basis` start as zeros.
void pursue(In<float, 2> signals, In<float, 2> atoms, double tolerance, Out<float, 2> basis,
            Out<float, 2> shares, Out<float> lengths, Out<float, 2> scratch, Out<i32, 2> chosen,
            Out<float, 2> values) {
    const Index count = atoms.shape[0], width = atoms.shape[1], most = lengths.size();
    const auto residual = scratch[0], fresh = scratch[1];
    const auto energy = [&](Out<float> vector) {
        return dot(vector.data + count, vector.data + count, width - count);
    };
    for (Index signal = 0; signal < signals.size(); ++signal) {
        __builtin_memcpy(residual.data, signals[signal].data, width * sizeof(float));
        const auto weights = values[signal];
        Index used = 0;
        for (; used < most && energy(residual) > tolerance * tolerance; ++used) {
            const Index atom = largest(residual.data, i32(count));
            for (Index j = 0; j < used; ++j) shares[used][j] = basis[j][atom];
            __builtin_memcpy(fresh.data, atoms[atom].data, width * sizeof(float));
            project_out(fresh, basis, shares[used], used);
            const float outside = energy(fresh);
            if (outside < in_span) break;
            lengths[used] = sqrt(outside);
            const float scale = 1 / lengths[used], along = residual[atom] * scale;
            const auto unit = basis[used];
            IN_LANES
            for (Index i = 0; i < width; ++i) {
                unit[i] = fresh[i] * scale;
                residual[i] -= along * unit[i];
            }
            chosen[signal][used] = i32(atom);
            weights[used] = along;
        }
        for (Index k = used - 1; k >= 0; --k) { // from the basis back to the atoms
            const float weight = weights[k] /= lengths[k];
            for (Index j = 0; j < k; ++j) weights[j] -= weight * shares[k][j];
        }
    }
}

} // namespace

EXPORT(pursue)
