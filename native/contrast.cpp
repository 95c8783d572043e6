// Chen and Blum's masked contrast, and how much of it is kept.
#include "export.h"

namespace {

void mask_contrast(Out<float> centre, In<float> surround) {
    IN_LANES
    for (Index i = 0; i < centre.size(); ++i) {
        const float ratio = abs(centre[i] - surround[i]) / max(abs(surround[i]), 1e-20f);
        const float contrast = min(ratio, 1e10f), squared = contrast * contrast;
        centre[i] = max(contrast * squared / (squared + 1e-4f), 1e-30f);
    }
}

void add_kept_contrast(In<float> source, In<float> fused, Out<double> kept, Out<double> salience) {
    IN_LANES
    for (Index i = 0; i < source.size(); ++i) {
        const double weight = double(source[i]) * source[i];
        kept[i] += weight * (min(source[i], fused[i]) / max(source[i], fused[i]));
        salience[i] += weight;
    }
}

} // namespace

EXPORT(mask_contrast)
EXPORT(add_kept_contrast)
