// The domain transform's recursions.
#include "export.h"

namespace {

void draw_towards(Out<float> row, Out<float> other, In<float> ties) {
    IN_LANES
    for (Index x = 0; x < row.size(); ++x) row[x] += ties[x] * (other[x] - row[x]);
}

void smooth(Out<float, 2> values, In<float, 2> across, In<float, 2> down) {
    const Index height = values.shape[0], width = values.shape[1];
    for (Index y = 0; y < height; ++y) {
        const auto row = values[y];
        const auto ties = across[y];
        float carried = row[0];
        for (Index x = 1; x < width; ++x) row[x] = carried = row[x] + ties[x] * (carried - row[x]);
        for (Index x = width - 2; x >= 0; --x) {
            row[x] = carried = row[x] + ties[x + 1] * (carried - row[x]);
        }
    }
    for (Index y = 1; y < height; ++y) draw_towards(values[y], values[y - 1], down[y]);
    for (Index y = height - 2; y >= 0; --y) draw_towards(values[y], values[y + 1], down[y + 1]);
}

} // namespace

EXPORT(smooth)
