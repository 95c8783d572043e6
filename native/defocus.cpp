// Rendering a frame from a sharp image whose pixels are sorted into layers of blur.
#include "export.h"
#include "lanes.h"

namespace {

void run_ends(In<u8, 2> labels, Out<i32, 2> ends) {
    const Index width = labels.shape[1];
    for (Index y = 0; y < labels.size(); ++y) {
        const auto row = labels[y];
        for (Index x = width - 1, end = width; x >= 0; --x) {
            if (x + 1 < width && row[x] != row[x + 1]) end = x + 1;
            ends[y][x] = i32(end);
        }
    }
}

// Sum one layer's steps along the row, clear them, and put the layer in front of `seen`.
void lay_over(float* rises, float* falls, float* seen, Index pixels) {
    FourFloats layer = {};
    for (Index i = 0; i < 4 * pixels; i += 4) {
        layer += load<FourFloats>(rises + i) - load<FourFloats>(falls + i);
        store(seen + i, load<FourFloats>(seen + i) * (1 - layer[3]) + layer);
        store(rises + i, FourFloats{});
        store(falls + i, FourFloats{});
    }
}

INLINE void add_steps(const float* light, Index pixels, float weight, float* rises, float* falls) {
    for (Index i = 0; i < 4 * pixels; i += 4) {
        const FourFloats value = weight * load<FourFloats>(light + i);
        store(rises + i, load<FourFloats>(rises + i) + value);
        store(falls + i, load<FourFloats>(falls + i) + value);
    }
}

// `steps` starts as zeros: the rises and the falls of each layer, along a row padded at both ends.
// `spans` is for the columns that each layer reaches.
void defocus_rows(In<float, 2> light, In<u8, 2> labels, In<i32, 2> ends, In<float, 3> chords,
                  Index reach, Index first, Out<float, 3> steps, Out<float> seen, Out<i64, 2> spans,
                  Out<float, 2> out) {
    const Index height = labels.shape[0], width = labels.shape[1];
    const Index layers = chords.size(), pad = reach + 2;
    const auto lefts = spans[0], rights = spans[1];
    for (Index y = first; y < first + out.size(); ++y) {
        fill(lefts.data, layers, width + 2 * pad);
        fill<i64>(rights.data, layers, 0);
        fill(seen.data, seen.size(), 0.0f);
        for (Index row = max<Index>(y - reach, 0); row < min(y + reach + 1, height); ++row) {
            for (Index x = 0, end = 0; x < width; x = end) {
                const Index label = min<Index>(labels[row][x], layers - 1);
                end = clamp<Index>(ends[row][x], x + 1, width);
                const auto chord = chords[label][abs(row - y)];
                const float half = clamp(chord[0], 0.0f, float(reach + 1)), weight = chord[1];
                if (weight <= 0) continue;
                const Index whole = min(Index(half), reach), left = x + pad - whole - 1;
                const Index right = x + pad + whole + 1, count = end - x;
                const float outer = weight * (half - float(whole));
                const float* const source = &light[row][4 * x];
                float *const up = &steps[0][label][4 * left], *const down =
                                                                  &steps[1][label][4 * right];
                add_steps(source, count, weight - outer, up + 4, down);
                if (outer != 0) add_steps(source, count, outer, up, down + 4);
                lefts[label] = min(lefts[label], left);
                rights[label] = max(rights[label], right + count + 1);
            }
        }
        for (Index label = 0; label < layers; ++label) {
            if (const Index start = 4 * lefts[label]; lefts[label] < rights[label]) {
                lay_over(&steps[0][label][start], &steps[1][label][start], &seen[start],
                         rights[label] - lefts[label]);
            }
        }
        __builtin_memcpy(out[y - first].data, &seen[4 * pad], 4 * width * sizeof(float));
    }
}

} // namespace

EXPORT(run_ends)
EXPORT(defocus_rows)
