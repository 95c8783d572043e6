// Counting gray levels. The tallies start as zeros.
#include "export.h"

namespace {

// Neighbours often share a level; four tallies keep them from waiting for each other.
void count_levels(In<u8> levels, Out<i64, 2> tallies) {
    for (Index i = 0; i < levels.size(); ++i) ++tallies[i % 4][levels[i]];
}

void count_pairs(In<u8> first, In<u8> second, Out<u32, 2> counts) {
    for (Index i = 0; i < first.size(); ++i) ++counts[first[i]][second[i]];
}

} // namespace

EXPORT(count_levels)
EXPORT(count_pairs)
