// Separable, symmetric windows slid over the positions where they fit, in double precision.
#include "export.h"
#include "lanes.h"

namespace {

constexpr Index most_taps = 17, rows_at_once = 4;
constexpr Index tile_width = 160; // a window's rows of this many columns fit the first-level cache

// With the count of taps known when compiling, their sum is unrolled.
template <Index Count> class Window {
  public:
    explicit Window(In<double> given) {
        for (Index k = 0; k < Count; ++k) taps[k] = given[k];
    }

    INLINE Index size() const { return Count; }

    // The length of a tile's rows, in whole cache lines.
    INLINE Index pitch() const { return tile_width + (size() + 6) / 8 * 8; }

    // `at(k)` gives the value under tap k, or a vector of neighbouring ones.
    template <class At> INLINE auto weighed(At at) const {
        constexpr Index last = Count - 1, middle = last / 2;
        auto total = taps[middle] * (last % 2 ? at(middle) + at(middle + 1) : at(middle));
        UNROLLED
        for (Index k = 0; k < middle; ++k) total += taps[k] * (at(k) + at(last - k));
        return total;
    }

  private:
    double taps[Count];
};

template <class Work> void with_window(In<double> taps, Work work) {
    switch (taps.size()) {
    case 3: return work(Window<3>(taps));
    case 5: return work(Window<5>(taps));
    case 7: return work(Window<7>(taps));
    case 8: return work(Window<8>(taps));
    case 9: return work(Window<9>(taps));
    case 11: return work(Window<11>(taps));
    case 17: return work(Window<17>(taps));
    default: return; // the wrapper refuses any other count
    }
}

// A tile's local means, into `width` columns of `out` from `left`. For a covariance, the product of
// the two images' means is taken away.
template <class Taps>
void tile_means(Taps window, const double* tile, Index left, Index width,
                const Out<double, 2>* means, Out<double, 2> out) {
    constexpr Index step = lanes / 2;
    const Index pitch = window.pitch();
    alignas(64) double columns[rows_at_once * (tile_width + most_taps)];
    for (Index y = 0; y < out.size(); ++y) {
        // Four rows of the vertical pass share most of their loads.
        for (Index x = 0; y % rows_at_once == 0 && x < width + window.size() - 1; x += step) {
            Doubles sums[rows_at_once];
            UNROLLED
            for (Index row = 0; row < rows_at_once; ++row) {
                const double* const top = tile + (y + row) * pitch + x;
                sums[row] = window.weighed([&](Index k) { return load<Doubles>(top + k * pitch); });
            }
            UNROLLED
            for (Index row = 0; row < rows_at_once; ++row)
                store(columns + row * pitch + x, sums[row]);
        }
        const double* const row = columns + y % rows_at_once * pitch;
        double* const target = &out[y][left];
        const double* const a = means ? &means[0][y][left] : nullptr;
        const double* const b = means ? &means[1][y][left] : nullptr;
        const auto finish = [&]<class Values>(Index x, Values mean) {
            mean = window.weighed([&](Index k) { return load<Values>(row + x + k); });
            if (means) mean -= load<Values>(a + x) * load<Values>(b + x);
            store(target + x, mean);
        };
        Index x = 0;
        for (; x + step <= width; x += step) finish(x, Doubles{});
        for (; x < width; ++x) finish(x, 0.0);
    }
}

// `tile` starts as zeros. It has the window's pitch, and four rows more than the images.
template <class Pixel>
void window_moments(In<Pixel, 3> images, In<double> taps, In<i64, 2> pairs, Out<double, 2> tile,
                    Out<double, 3> out) {
    const Index count = images.size(), rim = taps.size() - 1;
    for (Index left = 0; left < out.shape[2]; left += tile_width) {
        const Index width = min(tile_width, out.shape[2] - left);
        for (Index index = 0; index < out.size(); ++index) {
            const bool is_pair = index >= count;
            const Index first =
                is_pair ? clamp<Index>(pairs[index - count][0], 0, count - 1) : index;
            const Index second = is_pair ? clamp<Index>(pairs[index - count][1], 0, count - 1) : 0;
            for (Index y = 0; y < images.shape[1]; ++y) {
                const Pixel *const a = &images[first][y][left], *const b = &images[second][y][left];
                const auto row = tile[y];
                if (is_pair) {
                    IN_LANES
                    for (Index x = 0; x < width + rim; ++x) row[x] = double(a[x]) * double(b[x]);
                } else {
                    IN_LANES
                    for (Index x = 0; x < width + rim; ++x) row[x] = a[x];
                }
            }
            const Out<double, 2> means[] = {out[first], out[second]};
            with_window(taps, [&](auto window) {
                tile_means(window, tile.data, left, width, is_pair ? means : nullptr, out[index]);
            });
        }
    }
}

template <class Pixel>
void alternate_means(In<Pixel, 2> image, In<double> taps, Out<double, 2> scratch,
                     Out<double, 2> out) {
    with_window(taps, [=](auto window) {
        const Index width = image.shape[1], pitch = image.strides[0];
        double* __restrict const columns = scratch[0].data;
        double* __restrict const row = scratch[1].data;
        for (Index y = 0; y < out.size(); ++y) {
            const Pixel* const top = image[2 * y].data;
            for (Index x = 0; x < width; ++x)
                columns[x] = window.weighed([&](Index k) { return double(top[x + k * pitch]); });
            // All of them, as vectors load neighbours faster than alternates.
            for (Index x = 0; x <= width - window.size(); ++x)
                row[x] = window.weighed([&](Index k) { return columns[x + k]; });
            const auto target = out[y];
            for (Index x = 0; x < target.size(); ++x) target[x] = row[2 * x];
        }
    });
}

} // namespace

EXPORT_AS(window_moments_u8, &window_moments<u8>)
EXPORT_AS(window_moments_f32, &window_moments<float>)
EXPORT_AS(window_moments_f64, &window_moments<double>)
EXPORT_AS(alternate_means_u8, &alternate_means<u8>)
EXPORT_AS(alternate_means_f64, &alternate_means<double>)
