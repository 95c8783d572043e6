// The per-pixel loops of thermal fusion, on levels from 0 to 255.
#include "export.h"

namespace {

constexpr float white = 255;

INLINE float slope(In<float, 2> image, Index y, Index x) {
    const float across = image[y][x + 1] - image[y][x - 1];
    const float down = image[y + 1][x] - image[y - 1][x];
    return sqrt(across * across + down * down);
}

void steeper(In<float, 2> first, In<float, 2> second, double faint, Out<float, 2> out) {
    const Index height = out.shape[0], width = out.shape[1];
    const float least = float(2 * faint);
    fill(out[0].data, width, 0.0f);
    fill(out[height - 1].data, width, 0.0f);
    for (Index y = 1; y < height - 1; ++y) {
        const auto row = out[y];
        row[0] = row[width - 1] = 0;
        IN_LANES
        for (Index x = 1; x < width - 1; ++x) {
            const float one = slope(first, y, x), other = slope(second, y, x);
            row[x] = (one - other) / (one + other + least);
        }
    }
}

void brighter(In<float, 2> heat, In<float, 2> luma, In<float, 2> curves, In<float, 2> favour,
              Out<float, 2> out) {
    for (Index y = 0; y < out.size(); ++y) {
        const auto warmth = heat[y], light = luma[y], lead = favour[y];
        const auto target = out[y];
        IN_LANES
        for (Index x = 0; x < target.size(); ++x) {
            const float level = clamp(warmth[x], 0.0f, white);
            const i32 index = i32(level);
            const float part = level - float(index);
            const auto curve = [&](int which) {
                return curves[index][which] +
                       part * (curves[index + 1][which] - curves[index][which]);
            };
            const float toned = curve(0) + min(lead[x], 0.0f) * curve(2);
            const float seen = light[x] + curve(1) * (white - light[x]);
            target[x] = max(toned, seen - max(lead[x], 0.0f) * (white - seen) * (1 / white));
        }
    }
}

template <class Colour, class Pixel>
void recolour(In<float, 2> luma, In<Colour, 2> colours, In<float> gray_weights, double scale,
              double out_white, Out<Pixel, 2> out) {
    const float to_levels = float(scale), tiny = 1e-6f;
    const float to_out = float(clamp<double>(out_white, 0, highest<Pixel>) / white);
    const float of_red = gray_weights[0], of_green = gray_weights[1], of_blue = gray_weights[2];
    for (Index y = 0; y < luma.size(); ++y) {
        const auto levels = luma[y];
        const auto source = colours[y];
        const auto target = out[y];
        IN_LANES
        for (Index x = 0; x < levels.size(); ++x) {
            const float r = source[3 * x], g = source[3 * x + 1], b = source[3 * x + 2];
            const float gray = of_red * r + of_green * g + of_blue * b;
            const float red = r - gray, green = g - gray, blue = b - gray;
            const float level = clamp(levels[x], 0.0f, white);
            const float above = (white - level) / max(max(red, green), max(blue, tiny));
            const float below = level / max(max(-red, -green), max(-blue, tiny));
            const float share = min(to_levels, min(above, below));
            const auto tinted = [&](float chroma) {
                return as_pixel<Pixel>(clamp(level + share * chroma, 0.0f, white) * to_out);
            };
            target[3 * x] = tinted(red);
            target[3 * x + 1] = tinted(green);
            target[3 * x + 2] = tinted(blue);
        }
    }
}

} // namespace

EXPORT(steeper)
EXPORT(brighter)

#define EXPORT_RECOLOUR(name, Colour)                                                              \
    EXPORT_AS(recolour_##name##_u8, &recolour<Colour, u8>)                                         \
    EXPORT_AS(recolour_##name##_u16, &recolour<Colour, u16>)                                       \
    EXPORT_AS(recolour_##name##_f32, &recolour<Colour, float>)

EXPORT_RECOLOUR(u8, u8)
EXPORT_RECOLOUR(u16, u16)
EXPORT_RECOLOUR(f32, float)
