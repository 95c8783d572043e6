// Fast-FMI's mutual information between 3x3 windows, each read as a distribution over its cells.
//
// Every loop runs along a row of windows, without a branch, so that most of them run in lanes.
#include "export.h"
#include "series.h"

namespace {

constexpr int cells = 9, last = cells - 1, steps = 2 * cells - 1;
constexpr Index at_once = 48; // windows whose tables stay in the cache
constexpr double tiny = 1e-12;

using Row = double[at_once];

// Each window's shares; its entropy, its mean cell, and the spread around that.
struct Distributions {
    Row shares[cells], entropy = {}, mean = {}, spread = {};

    Distributions(In<double, 2> image, Index y, Index left, Index count) {
        Row low, total = {};
        fill(low, count, 1e300);
        for (int i = 0; i < cells; ++i) {
            const double* const values = &image[y + i % 3][left + i / 3];
            for (Index x = 0; x < count; ++x) {
                shares[i][x] = values[x];
                low[x] = min(low[x], values[x]);
            }
        }
        for (const Row& cell : shares) {
            for (Index x = 0; x < count; ++x) total[x] += cell[x] - low[x];
        }
        for (int i = 0; i < cells; ++i) {
            IN_LANES
            for (Index x = 0; x < count; ++x) {
                const double part = (shares[i][x] - low[x]) / max(total[x], 1e-9);
                const double share = shares[i][x] = total[x] > 1e-9 ? part : 1.0 / cells;
                entropy[x] -= x_log_x(share);
                mean[x] += i * share;
                spread[x] += i * i * share;
            }
        }
        for (Index x = 0; x < count; ++x) spread[x] = sqrt(max(spread[x] - mean[x] * mean[x], 0.0));
    }
};

// A Frechet bound pairs off the two masses in order; in opposite orders if they disagree. This has
// the mass of each cell on its path, the independent mass of that cell, and E[i j].
struct Coupling {
    Row masses[steps], independent[steps], moment = {};

    Coupling(const Row* p, const Row* q, const Row& covariance, Index count) {
        Row ordered[cells], p_below[cells], q_below[cells], spent = {};
        for (int i = 0; i < cells; ++i) {
            IN_LANES
            for (Index x = 0; x < count; ++x) {
                const double forward = q[i][x], backward = q[last - i][x];
                ordered[i][x] = covariance[x] > 0 ? forward : backward;
                p_below[i][x] = p[i][x] + (i ? p_below[i - 1][x] : 0);
                q_below[i][x] = ordered[i][x] + (i ? q_below[i - 1][x] : 0);
            }
        }
        fill(p_below[last], count, 2.0); // so that the path never leaves by a side
        fill(q_below[last], count, 2.0);
        int row[at_once] = {};
        for (int step = 0; step < steps; ++step) {
            for (Index x = 0; x < count; ++x) {
                const int i = min(row[x], last), j = min(step - i, last);
                const double p_end = p_below[i][x], q_end = q_below[j][x];
                const double end = min(min(p_end, q_end), 1.0);
                masses[step][x] = end - spent[x];
                independent[step][x] = p[i][x] * ordered[j][x];
                moment[x] += masses[step][x] * (i * j);
                row[x] = i + (p_end <= q_end);
                spent[x] = end;
            }
        }
    }
};

double windows_sum(In<double, 2> source, In<double, 2> fused, Index y, Index left, Index count) {
    const Distributions p(source, y, left, count), q(fused, y, left, count);
    Row gap = {}, pq = {}, pp = {}, qq = {}, bound = {}, joint = {};
    for (int i = 0; i < cells; ++i) {
        const double* const own = &source[y + i / 3][left + i % 3];
        const double* const other = &fused[y + i / 3][left + i % 3];
        IN_LANES
        for (Index x = 0; x < count; ++x) {
            const double a = p.shares[i][x] - 1.0 / cells, b = q.shares[i][x] - 1.0 / cells;
            gap[x] += abs(own[x] - other[x]);
            pq[x] += a * b;
            pp[x] += a * a;
            qq[x] += b * b;
        }
    }
    const Coupling path(p.shares, q.shares, pq, count);
    for (Index x = 0; x < count; ++x) {
        if (abs(pq[x]) < tiny || min(p.spread[x], q.spread[x]) < 1e-6) continue; // independent
        const double in_order = pq[x] > 0 ? path.moment[x] : last * p.mean[x] - path.moment[x];
        const double wanted = pq[x] / sqrt(pp[x] * qq[x]) * p.spread[x] * q.spread[x];
        bound[x] = wanted / (in_order - p.mean[x] * q.mean[x]);
    }
    // Off the bound's path the joint is (1 - bound) p q, whose entropy has a closed form.
    IN_LANES
    for (Index x = 0; x < count; ++x) {
        joint[x] = (1 - bound[x]) * (p.entropy[x] + q.entropy[x]) - x_log_x(1 - bound[x]);
    }
    for (int step = 0; step < steps; ++step) {
        IN_LANES
        for (Index x = 0; x < count; ++x) {
            const double plain = (1 - bound[x]) * path.independent[step][x];
            joint[x] += x_log_x(plain) - x_log_x(plain + bound[x] * path.masses[step][x]);
        }
    }
    double total = 0;
    for (Index x = 0; x < count; ++x) {
        if (gap[x] < 1e-9 || pp[x] + qq[x] < tiny) { // equal, or both flat
            total += 1;
        } else if (bound[x] != 0) {
            total += 2 * (1 - joint[x] / (p.entropy[x] + q.entropy[x]));
        }
    }
    return total;
}

double feature_information(In<double, 2> source, In<double, 2> fused) {
    const Index width = fused.shape[1] - 2;
    double total = 0;
    for (Index y = 0; y < fused.size() - 2; ++y) {
        for (Index left = 0; left < width; left += at_once) {
            total += windows_sum(source, fused, y, left, min(at_once, width - left));
        }
    }
    return total;
}

} // namespace

EXPORT(feature_information)
