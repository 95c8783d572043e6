// The adaptive method's loops over each frame. Images are (channels, rows, columns).
#include "export.h"
#include "pyramid.h"

namespace {

struct Energies {
    float luma, chroma;
};

INLINE Energies energies(float red, float green, float blue) {
    const float mean = (red + green + blue) * (1.0f / 3);
    const float r = red - mean, g = green - mean, b = blue - mean;
    return {mean * mean, (r * r + g * g + b * b) * (1.0f / 3)};
}

// A row of `plane - blur(plane)`, where the blur is [1, 2, 1] / 4 along each axis.
//
// For the finest level that is blurred once more and tripled, because its highest frequencies are
// mostly noise, and resampling weakens them by different amounts in each frame.
template <class Pixel>
void band_row(In<Pixel, 2> plane, Index y, bool finest, Out<float, 2> padded, Out<float> out) {
    const Index height = plane.shape[0], width = plane.shape[1];
    const auto b = plane[mirror(y - 1, height)], c = plane[y], d = plane[mirror(y + 1, height)];
    float *const three = padded[0].data + 2, *const five = padded[1].data + 2;
    IN_LANES
    for (Index x = 0; x < width; ++x) three[x] = float(b[x] + d[x] + 2 * c[x]);
    mirror_ends(three, width);
    if (!finest) {
        IN_LANES
        for (Index x = 0; x < width; ++x) {
            out[x] = c[x] - (three[x - 1] + three[x + 1] + 2 * three[x]) * (1.0f / 16);
        }
        return;
    }
    const auto a = plane[mirror(y - 2, height)], e = plane[mirror(y + 2, height)];
    IN_LANES
    for (Index x = 0; x < width; ++x) five[x] = float(a[x] + e[x] - 2 * c[x]) + 4 * three[x];
    mirror_ends(five, width);
    IN_LANES
    for (Index x = 0; x < width; ++x) {
        const float once = three[x - 1] + three[x + 1] + 2 * three[x];
        const float twice =
            five[x - 2] + five[x + 2] + 4 * (five[x - 1] + five[x + 1]) + 6 * five[x];
        out[x] = once * (3.0f / 16) - twice * (3.0f / 256);
    }
}

template <class Pixel>
void add_contrast(In<Pixel, 3> planes, Index top, Index finest, In<double> terms,
                  Out<float, 2> padded, Out<float, 2> bands, Out<float, 2> out) {
    const Index channels = planes.size();
    const float luma = float(terms[0]), chroma = float(terms[1]), least = float(terms[2]);
    const auto red = bands[0], green = bands[channels / 2], blue = bands[channels - 1];
    for (Index y = 0; y < out.size(); ++y) {
        for (Index c = 0; c < channels; ++c) band_row(planes[c], top + y, finest, padded, bands[c]);
        const auto target = out[y];
        IN_LANES
        for (Index x = 0; x < target.size(); ++x) {
            const Energies found = energies(red[x], green[x], blue[x]);
            target[x] += sqrt(max(luma * found.luma + chroma * found.chroma + least, 1e-12f));
        }
    }
}

// `least` bounds the ratios, whose powers would otherwise end as slow subnormal numbers.
void admit(In<float, 2> focus, Index power, double least, In<float, 2> best, Out<float, 2> scratch,
           Out<float, 2> total, Out<float, 2> share) {
    const Index width = focus.shape[1];
    const auto base = scratch[0], ratio = scratch[1];
    for (Index y = 0; y < focus.size(); ++y) {
        const auto fresh = focus[y], old = best[y];
        const auto sums = total[y], out = share[y];
        IN_LANES
        for (Index x = 0; x < width; ++x) {
            base[x] = max(min(fresh[x], old[x]) / max(fresh[x], old[x]), float(least));
            ratio[x] = 1;
        }
        for (Index remaining = power; remaining; remaining /= 2) {
            if (remaining % 2) {
                for (Index x = 0; x < width; ++x) ratio[x] *= base[x];
            }
            if (remaining > 1) {
                for (Index x = 0; x < width; ++x) base[x] *= base[x];
            }
        }
        IN_LANES
        for (Index x = 0; x < width; ++x) {
            const bool wins = fresh[x] > old[x];
            const float relative = ratio[x], weight = wins ? 1 : relative;
            sums[x] = sums[x] * (wins ? relative : 1) + weight;
            out[x] = weight / sums[x];
        }
    }
}

void track_noise(In<float, 2> share, Out<float, 2> noise_left) {
    for (Index y = 0; y < share.size(); ++y) {
        const auto shares = share[y];
        const auto left = noise_left[y];
        IN_LANES
        for (Index x = 0; x < shares.size(); ++x) {
            const float kept = 1 - shares[x];
            left[x] = kept * kept * left[x] + shares[x] * shares[x];
        }
    }
}

// Weights are a high power of the focus, so a small handicap already settles a close contest.
void handicap(In<float, 2> verdict, Out<float, 2> focus, Out<float, 2> best) {
    for (Index y = 0; y < verdict.size(); ++y) {
        const auto verdicts = verdict[y];
        const auto fresh = focus[y], old = best[y];
        IN_LANES
        for (Index x = 0; x < verdicts.size(); ++x) {
            fresh[x] *= clamp(1 + verdicts[x], 1e-3f, 1.0f);
            old[x] *= clamp(1 - verdicts[x], 1e-3f, 1.0f);
        }
    }
}

void blend_band(In<float, 3> planes, In<float, 3> coarser, In<float, 2> share, Index top,
                Out<float> padded, Out<float> smooth, Out<float, 3> blend) {
    for (Index y = 0; y < share.size(); ++y) {
        const auto shares = share[y];
        for (Index channel = 0; channel < planes.size(); ++channel) {
            expand_row(coarser[channel], top + y, padded.data, smooth);
            const auto source = planes[channel][top + y];
            const auto target = blend[channel][top + y];
            IN_LANES
            for (Index x = 0; x < shares.size(); ++x) {
                target[x] += shares[x] * (source[x] - smooth[x] - target[x]);
            }
        }
    }
}

// A mean of whole numbers holds 8-bit values in 16 bits.
template <class Pixel, class Mean>
void blend_frame(In<Pixel, 3> planes, In<float, 2> share, Index top, Index stop, Out<float> padded,
                 Out<float> shares, Out<Mean, 3> mean, Out<Pixel, 4> extremes) {
    constexpr float unit = is_whole<Mean> ? 256 : 1;
    for (Index y = 0; y < stop - top; ++y) {
        expand_row(share, top + y, padded.data, shares);
        for (Index channel = 0; channel < planes.size(); ++channel) {
            const auto source = planes[channel][top + y];
            const auto target = mean[channel][y];
            const auto low = extremes[0][channel][y], high = extremes[1][channel][y];
            IN_LANES
            for (Index x = 0; x < source.size(); ++x) {
                const float old = target[x], mixed = old + shares[x] * (source[x] * unit - old);
                target[x] = as_pixel<Mean>(is_whole<Mean> ? clamp(mixed, 0.0f, 65535.0f) : mixed);
            }
            IN_LANES
            for (Index x = 0; x < source.size(); ++x) {
                low[x] = min(low[x], source[x]);
                high[x] = max(high[x], source[x]);
            }
        }
    }
}

void band_energies(In<float, 3> band, Index top, Out<float, 3> out) {
    const Index channels = band.size();
    for (Index y = 0; y < out.shape[1]; ++y) {
        const auto red = band[0][top + y], green = band[channels / 2][top + y];
        const auto blue = band[channels - 1][top + y];
        const auto luma = out[0][y], chroma = out[1][y];
        IN_LANES
        for (Index x = 0; x < luma.size(); ++x) {
            const Energies found = energies(red[x], green[x], blue[x]);
            luma[x] = found.luma;
            chroma[x] = found.chroma;
        }
    }
}

void apply_gains(Out<float, 3> band, Index top, In<float, 3> gains, Out<float> mean) {
    const Index channels = band.size(), width = mean.size();
    for (Index y = 0; y < gains.shape[1]; ++y) {
        const auto red = band[0][top + y], green = band[channels / 2][top + y];
        const auto blue = band[channels - 1][top + y];
        IN_LANES
        for (Index x = 0; x < width; ++x) mean[x] = (red[x] + green[x] + blue[x]) * (1.0f / 3);
        const auto luma = gains[0][y], chroma = gains[1][y];
        for (Index channel = 0; channel < channels; ++channel) {
            const auto values = band[channel][top + y];
            IN_LANES
            for (Index x = 0; x < width; ++x) {
                values[x] = luma[x] * mean[x] + chroma[x] * (values[x] - mean[x]);
            }
        }
    }
}

} // namespace

EXPORT_FOR_PIXELS(add_contrast)
EXPORT(admit)
EXPORT(track_noise)
EXPORT(handicap)
EXPORT(blend_band)
EXPORT_AS(blend_frame_u8_u16_u8, &blend_frame<u8, u16>)
EXPORT_AS(blend_frame_u16_f32_u16, &blend_frame<u16, float>)
EXPORT_AS(blend_frame_f32_f32_f32, &blend_frame<float, float>)
EXPORT(band_energies)
EXPORT(apply_gains)
