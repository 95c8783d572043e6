// The sums that matching needs to know of each patch.
#include "export.h"
#include "lanes.h"

namespace {

// Row 0 of `terms` holds ones. The patches lie in a grid from (left, top), clear of the edges.
void patch_moments(In<float, 2> fixed, In<float, 2> moved, In<float, 2> mean, Index left, Index top,
                   Index side, Out<float, 2> terms, Out<double, 4> moments) {
    for (Index row = 0; row < moments.shape[0]; ++row) {
        for (Index column = 0; column < moments.shape[1]; ++column) {
            const Index x0 = left + column * side, y0 = top + row * side;
            // The patch's level is removed, to spare the floats' digits.
            const float level = mean[y0 + side / 2][x0 + side / 2];
            for (Index y = y0; y < y0 + side; ++y) {
                const auto above = mean[y - 1], here = mean[y], below = mean[y + 1];
                const auto first = fixed[y], second = moved[y];
                const Index shift = (y - y0) * side - x0;
                IN_LANES
                for (Index x = x0; x < x0 + side; ++x) {
                    const float before = here[x - 1], after = here[x + 1];
                    terms[1][shift + x] = here[x] - level;
                    terms[2][shift + x] = before + after + above[x] + below[x] - 4 * here[x];
                    terms[3][shift + x] = 0.5f * (after - before);
                    terms[4][shift + x] = 0.5f * (below[x] - above[x]);
                    terms[5][shift + x] = first[x] - second[x];
                }
            }
            const auto sums = moments[row][column];
            for (Index i = 0; i < terms.size(); ++i) {
                for (Index j = 0; j <= i; ++j) {
                    sums[i][j] = sums[j][i] = dot(terms[i].data, terms[j].data, side * side);
                }
            }
        }
    }
}

} // namespace

EXPORT(patch_moments)
