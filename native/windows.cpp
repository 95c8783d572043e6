// Separable, symmetric windows slid over the positions where they fit, in double precision.
#include "export.h"

namespace {

constexpr Index most_taps = 33, rows_at_once = 4;
constexpr Index tile_width = 160; // a window's rows of this many columns fit the first-level cache

// With the count of taps known when compiling, their sum is unrolled. A count of 0 means any.
template <Index Count> class Window {
  public:
    explicit Window(In<double> given) : count(given.size()) {
        for (Index k = 0; k < size(); ++k) taps[k] = given[k];
    }

    INLINE Index size() const { return Count ? Count : count; }

    // The length of a tile's rows, in whole cache lines.
    INLINE Index pitch() const { return tile_width + (size() + 6) / 8 * 8; }

    template <class T> INLINE double weighed(const T* values, Index step) const {
        const Index last = size() - 1, middle = last / 2;
        double total = last % 2 ? 0 : taps[middle] * values[middle * step];
        for (Index k = 0; k < size() / 2; ++k) {
            total += taps[k] * (values[k * step] + values[(last - k) * step]);
        }
        return total;
    }

  private:
    Index count;
    double taps[Count ? Count : most_taps];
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
    default: return work(Window<0>(taps));
    }
}

// A tile's local means, into `width` columns of `out` from `left`.
template <class Taps>
void tile_means(Taps window, const double* tile, Index left, Index width, Out<double, 2> out) {
    const Index pitch = window.pitch();
    alignas(64) double columns[rows_at_once * (tile_width + most_taps)];
    for (Index y = 0; y < out.size(); ++y) {
        if (y % rows_at_once == 0) { // four rows of the vertical pass share most of their loads
            for (Index x = 0; x < pitch; ++x) {
                double sums[rows_at_once];
                UNROLLED
                for (Index row = 0; row < rows_at_once; ++row) {
                    sums[row] = window.weighed(tile + (y + row) * pitch + x, pitch);
                }
                UNROLLED
                for (Index row = 0; row < rows_at_once; ++row) columns[row * pitch + x] = sums[row];
            }
        }
        const double* const row = columns + y % rows_at_once * pitch;
        double* const target = &out[y][left];
        for (Index x = 0; x < width; ++x) target[x] = window.weighed(row + x, 1);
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
            with_window(
                taps, [&](auto window) { tile_means(window, tile.data, left, width, out[index]); });
            for (Index y = 0; is_pair && y < out.shape[1]; ++y) {
                const auto target = out[index][y], a = out[first][y], b = out[second][y];
                IN_LANES
                for (Index x = left; x < left + width; ++x) target[x] -= a[x] * b[x];
            }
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
            for (Index x = 0; x < width; ++x) columns[x] = window.weighed(top + x, pitch);
            // All of them, as vectors load neighbours faster than alternates.
            for (Index x = 0; x <= width - window.size(); ++x)
                row[x] = window.weighed(columns + x, 1);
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
