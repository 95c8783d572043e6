// The adaptive method's loops over each frame. Images are (channels, rows, columns).
#include "export.h"
#include "lanes.h"
#include "pyramid.h"

namespace {

// The root of `terms` . (luma energy, chroma energy, 1), for a band that is yet to be scaled.
struct Contrast {
    float of_sum, of_differences, least;

    INLINE Contrast(In<double> terms, double scale)
        : of_sum(float(terms[0] * scale * scale / 9)),
          of_differences(float(terms[1] * scale * scale / 9)), least(float(terms[2])) {}

    INLINE float operator()(float red, float green, float blue) const {
        const float sum = red + green + blue, a = red - green, b = green - blue, c = blue - red;
        const float energy = of_sum * sum * sum + of_differences * (a * a + b * b + c * c);
        return sqrt(max(energy + least, 1e-12f));
    }
};

// A row of `plane - blur(plane)`, where the blur is [1, 2, 1] / 4 along each axis.
INLINE void band_row(In<float, 2> plane, Index y, Out<float> padded, Out<float> out) {
    const Index height = plane.shape[0], width = plane.shape[1];
    const auto b = plane[mirror(y - 1, height)], c = plane[y], d = plane[mirror(y + 1, height)];
    float* const three = padded.data + 2;
    IN_LANES
    for (Index x = 0; x < width; ++x) three[x] = b[x] + d[x] + 2 * c[x];
    mirror_ends(three, width);
    IN_LANES
    for (Index x = 0; x < width; ++x) {
        out[x] = c[x] - (three[x - 1] + three[x + 1] + 2 * three[x]) * (1.0f / 16);
    }
}

void add_contrast(In<float, 3> planes, Index top, In<double> terms, Out<float> padded,
                  Out<float, 2> bands, Out<float, 2> out) {
    const Index channels = planes.size();
    const Contrast contrast(terms, 1);
    const auto red = bands[0], green = bands[channels / 2], blue = bands[channels - 1];
    for (Index y = 0; y < out.size(); ++y) {
        for (Index c = 0; c < channels; ++c) band_row(planes[c], top + y, padded, bands[c]);
        const auto target = out[y];
        IN_LANES
        for (Index x = 0; x < target.size(); ++x) target[x] += contrast(red[x], green[x], blue[x]);
    }
}

// The finest band is blurred once more and tripled, because its highest frequencies are mostly
// noise, and resampling weakens them by different amounts in each frame. This is 256 / 3 times it.
// In 16 bits the sums wrap around, and the result is right when it is read as signed.
template <class Pixel, class T = Sum<Pixel>>
INLINE void finest_band_row(In<Pixel, 2> plane, Index y, Out<T, 2> padded, Out<T> out) {
    const Index height = plane.shape[0], width = plane.shape[1];
    const auto at = [&](Index step) { return plane[mirror(y + step, height)]; };
    const auto a = at(-2), b = at(-1), c = at(0), d = at(1), e = at(2);
    T *const three = padded[0].data + 2, *const five = padded[1].data + 2;
    IN_LANES
    for (Index x = 0; x < width; ++x) {
        const T near = T(b[x] + d[x] + 2 * c[x]);
        three[x] = near;
        five[x] = T(a[x] + e[x] - 2 * c[x] + 4 * near);
    }
    mirror_ends(three, width);
    mirror_ends(five, width);
    IN_LANES
    for (Index x = 0; x < width; ++x) {
        const T once = T(three[x - 1] + three[x + 1] + 2 * three[x]);
        const T outer = T(five[x - 2] + five[x + 2] + 6 * five[x]);
        out[x] = T(4 * (4 * once - five[x - 1] - five[x + 1]) - outer);
    }
}

INLINE float as_signed(u16 value) { return i16(value); }
INLINE float as_signed(float value) { return value; }

// Level 0's contrast, reduced. The first five rows of `recent` hold its last rows at full size,
// and the first three of `sums` a row's bands. Their other rows have room for mirrored ends.
template <class Pixel>
void finest_contrast(In<Pixel, 3> planes, Index top, In<double> terms, Out<Sum<Pixel>, 2> sums,
                     Out<float, 2> recent, Out<float, 2> out) {
    const Index channels = planes.size(), height = planes.shape[1], width = planes.shape[2];
    const Contrast contrast(terms, 3.0 / 256);
    const Out<Sum<Pixel>, 2> padded{sums[3].data, {2, width + 4}, {sums.strides[0], 1}};
    const auto red = sums[0], green = sums[channels / 2], blue = sums[channels - 1];
    const auto row_of = [&](Index y) { return Out<float>{recent[y % 5].data, {width}, {1}}; };
    Index next = max<Index>(2 * top - 2, 0);
    for (Index y = 0; y < out.size(); ++y) {
        const Index middle = 2 * (top + y);
        for (; next < min(middle + 3, height); ++next) {
            for (Index c = 0; c < channels; ++c) finest_band_row(planes[c], next, padded, sums[c]);
            const auto target = row_of(next);
            IN_LANES
            for (Index x = 0; x < width; ++x) {
                target[x] = contrast(as_signed(red[x]), as_signed(green[x]), as_signed(blue[x]));
            }
        }
        reduce_row([&](Index step) { return row_of(mirror(middle + step, height)); }, recent[5],
                   out[y]);
    }
}

// `least` bounds the ratios, whose powers would otherwise end as slow subnormal numbers.
void admit(In<float, 2> focus, Index power, double least, In<float, 2> best, Out<float, 2> total,
           Out<float, 2> share) {
    const Floats one = 1 - Floats{}, lowest = float(least) - Floats{};
    for (Index y = 0; y < focus.size(); ++y) {
        const float *const focuses = focus[y].data, *const bests = best[y].data;
        float *const sums = total[y].data, *const shares = share[y].data;
        in_vectors(focus.shape[1], [&](Index x, Index count) ALWAYS {
            const Floats fresh = load_pixels(focuses + x, count);
            const Floats old = load_pixels(bests + x, count);
            Floats base = max(min(fresh, old) / max(fresh, old), lowest), ratio = one;
            for (Index remaining = power; remaining > 1; remaining /= 2) {
                if (remaining % 2) ratio *= base;
                base *= base;
            }
            ratio *= base;
            const Floats weight = fresh > old ? one : ratio;
            const Floats sum = load_pixels(sums + x, count) * (fresh > old ? ratio : one) + weight;
            store_pixels(sums + x, sum, count);
            store_pixels(shares + x, weight / sum, count);
        });
    }
}

void track_mean(In<float, 2> share, In<float, 2> values, Out<float, 2> mean) {
    for (Index y = 0; y < share.size(); ++y) {
        const auto shares = share[y], fresh = values[y];
        const auto old = mean[y];
        IN_LANES
        for (Index x = 0; x < shares.size(); ++x) old[x] += shares[x] * (fresh[x] - old[x]);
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

constexpr Index run = 64;            // pixels, which a frame takes part in or not as a whole
constexpr float no_part = 1e-6f;     // a share that changes no 16-bit pixel by a tenth of a level
constexpr u16 no_part_in_bytes = 16; // of 65536, the same for 8 bits

// Calls `work(start, stop)` for each stretch of a row in which a frame takes part. Once it is past
// its focus, that is little of it.
template <class Work> INLINE void where_taking_part(const float* shares, Index width, Work work) {
    Index start = 0;
    in_vectors<run>(width, [&](Index at, Index count) ALWAYS {
        u32 takes_part = 0;
        IN_LANES
        for (Index x = at; x < at + count; ++x) takes_part |= u32(shares[x] > no_part);
        if (takes_part) return;
        if (start < at) work(start, at);
        start = at + count;
    });
    if (start < width) work(start, width);
}

void blend_band(In<float, 3> planes, In<float, 3> coarser, In<float, 2> share, Index top,
                Out<float> padded, Out<float> smooth, Out<float, 3> blend) {
    for (Index y = 0; y < share.size(); ++y) {
        const auto shares = share[y];
        where_taking_part(shares.data, shares.size(), [&](Index start, Index stop) {
            for (Index channel = 0; channel < planes.size(); ++channel) {
                expand_part(coarser[channel], top + y, start, stop, padded.data, smooth.data);
                const auto source = planes[channel][top + y];
                const auto target = blend[channel][top + y];
                IN_LANES
                for (Index x = start; x < stop; ++x) {
                    target[x] += shares[x] * (source[x] - smooth[x] - target[x]);
                }
            }
        });
    }
}

// The mean of 8-bit frames holds 256 times their values. Both products are rounded down alike.
INLINE void mix_row(In<u8, 3> planes, Index row, Out<float> shares, Out<u16, 3> mean, Index y) {
    in_vectors<run>(shares.size(), [&](Index start, Index count) ALWAYS {
        u16 own[run], most = 0;
        IN_LANES
        for (Index x = 0; x < count; ++x) {
            own[x] = u16(i32(clamp(shares[start + x] * 65536, 0.0f, 65535.0f)));
            most |= own[x];
        }
        for (Index c = 0; most >= no_part_in_bytes && c < planes.size(); ++c) {
            const u8* const source = planes[c][row].data + start;
            u16* const target = mean[c][y].data + start;
            IN_LANES
            for (Index x = 0; x < count; ++x) {
                const auto part = [&](u16 value) { return u16((u32(value) * own[x]) >> 16U); };
                target[x] = u16(target[x] - part(target[x]) + part(u16(source[x] * 256)));
            }
        }
    });
}

template <class Pixel>
INLINE void mix_row(In<Pixel, 3> planes, Index row, Out<float> shares, Out<float, 3> mean,
                    Index y) {
    where_taking_part(shares.data, shares.size(), [&](Index start, Index stop) {
        for (Index c = 0; c < planes.size(); ++c) {
            const auto source = planes[c][row];
            const auto target = mean[c][y];
            IN_LANES
            for (Index x = start; x < stop; ++x) target[x] += shares[x] * (source[x] - target[x]);
        }
    });
}

template <class Pixel, class Mean>
void blend_frame(In<Pixel, 3> planes, In<float, 2> share, Index top, Index stop, Out<float> padded,
                 Out<float> shares, Out<Mean, 3> mean, Out<Pixel, 4> extremes) {
    const Index width = shares.size();
    for (Index y = 0; y < stop - top; ++y) {
        expand_row(share, top + y, padded.data, shares);
        mix_row(planes, top + y, shares, mean, y);
        for (Index channel = 0; channel < planes.size(); ++channel) {
            const auto source = planes[channel][top + y];
            const auto low = extremes[0][channel][y], high = extremes[1][channel][y];
            IN_LANES
            for (Index x = 0; x < width; ++x) {
                low[x] = min(low[x], source[x]);
                high[x] = max(high[x], source[x]);
            }
        }
    }
}

// The finest band on the expanded level above it, kept within each pixel's extremes.
template <class Pixel>
void finish_rows(In<float, 3> band, In<float, 3> coarser, Index top, In<Pixel, 4> extremes,
                 Out<float> padded, Out<float, 3> out) {
    for (Index channel = 0; channel < out.size(); ++channel) {
        for (Index y = 0; y < out.shape[1]; ++y) {
            const auto detail = band[channel][y];
            const auto low = extremes[0][channel][y], high = extremes[1][channel][y];
            const auto target = out[channel][y];
            expand_row(coarser[channel], top + y, padded.data, target);
            IN_LANES
            for (Index x = 0; x < target.size(); ++x) {
                target[x] = clamp<float>(target[x] + detail[x], low[x], high[x]);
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
            const float mean = (red[x] + green[x] + blue[x]) * (1.0f / 3);
            const float r = red[x] - mean, g = green[x] - mean, b = blue[x] - mean;
            luma[x] = mean * mean;
            chroma[x] = (r * r + g * g + b * b) * (1.0f / 3);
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

EXPORT(add_contrast)
EXPORT_WITH_SUMS(finest_contrast)
EXPORT(admit)
EXPORT(track_mean)
EXPORT(track_noise)
EXPORT(handicap)
EXPORT(blend_band)
EXPORT_AS(blend_frame_u8_u16_u8, &blend_frame<u8, u16>)
EXPORT_AS(blend_frame_u16_f32_u16, &blend_frame<u16, float>)
EXPORT_AS(blend_frame_f32_f32_f32, &blend_frame<float, float>)
EXPORT_FOR_PIXELS(finish_rows)
EXPORT(band_energies)
EXPORT(apply_gains)
