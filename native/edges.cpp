// Per-pixel comparisons of edges, each held as a row of strengths and a row of angles.
#include "export.h"
#include "series.h"

namespace {

constexpr float tiny = 1e-20f, per_quarter_turn = float(2 / pi);

template <class Slope> void lengths(In<Slope> dx, In<Slope> dy, Out<float> out) {
    IN_LANES
    for (Index i = 0; i < out.size(); ++i) {
        const float x = float(dx[i]), y = float(dy[i]);
        out[i] = sqrt(x * x + y * y);
    }
}

template <class Slope>
void polar(In<Slope> dx, In<Slope> dy, Index is_signed, double rounding, Out<float, 2> out) {
    // The angle jumps by pi where dx changes sign, so rounding must not decide a zero's sign.
    const auto cleaned = [=](float slope) { return abs(slope) < float(rounding) ? 0 : slope; };
    const auto strength = out[0], angle = out[1];
    IN_LANES
    for (Index i = 0; i < dx.size(); ++i) {
        const float x = cleaned(float(dx[i])), y = cleaned(float(dy[i]));
        const float size = arctan(abs(y), abs(x)), turned = (x < 0) != (y < 0) ? -size : size;
        strength[i] = sqrt(x * x + y * y);
        angle[i] = is_signed || x != 0 ? turned : -float(pi / 2);
    }
}

void kept_edges(In<float, 2> source, In<float, 2> fused, Index strength_at_ties, Out<double> sums) {
    double kept = 0, total = 0;
    IN_EIGHT_LANES
    for (Index i = 0; i < source.shape[1]; ++i) {
        const float strength = source[0][i], other = fused[0][i];
        const float share = min(strength, other) / max(max(strength, other), tiny);
        const float ratio = strength_at_ties && strength == other ? strength : share;
        const float agreement = 1 - abs(source[1][i] - fused[1][i]) * per_quarter_turn;
        const float by_strength = one_plus_exp(-15 * (ratio - 0.5f));
        const float by_angle = one_plus_exp(-22 * (agreement - 0.8f));
        kept += strength * float(0.9994 * 0.9879) / (by_strength * by_angle);
        total += strength;
    }
    sums[0] = kept;
    sums[1] = total;
}

void added_edges(In<float, 2> source, In<float, 2> fused, In<float> strongest, Out<double> sums) {
    double lost = 0, total = 0;
    IN_EIGHT_LANES
    for (Index i = 0; i < strongest.size(); ++i) {
        const float eighth = source[0][i] * (1.0f / 8); // this metric's Sobel operator is scaled
        const float weight = eighth >= 2 ? eighth * sqrt(eighth) : 0.001f;
        const float ratio = min(source[0][i] / max(fused[0][i], tiny), 1.0f);
        const float agreement = abs(abs(source[1][i] - fused[1][i]) * per_quarter_turn - 1);
        const float by_strength = one_plus_exp(-19 * (ratio - 0.5f));
        const float by_angle = one_plus_exp(-22 * (agreement - 0.5f));
        const float loss = 1 - sqrt(float(0.9999 * 0.9995) / (by_strength * by_angle));
        lost += weight * (fused[0][i] > strongest[i] ? loss : 0);
        total += weight;
    }
    sums[0] = lost;
    sums[1] = total;
}

} // namespace

EXPORT_AS(lengths_i16_i16, &lengths<i16>)
EXPORT_AS(lengths_f32_f32, &lengths<float>)
EXPORT_AS(lengths_f64_f64, &lengths<double>)
EXPORT_AS(polar_i16_i16, &polar<i16>)
EXPORT_AS(polar_f64_f64, &polar<double>)
EXPORT(kept_edges)
EXPORT(added_edges)
