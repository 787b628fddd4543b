// The kernels of pooling.hpp for images with their channels last. Each launched row is a pixel of the result, and its
// columns are the channels. The CPU takes a vector of them at a time.
#pragma once

#include "kernels/core/grid.hpp"
#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

GANGLION_INLINE int taps_inside(Slide slide, int place) {
  const int first = slide.pixel(place, 0);
  return (first + slide.size < slide.length ? first + slide.size : slide.length) - (first > 0 ? first : 0);
}

GANGLION_INLINE float taps_inside(const Window& window, int y, int x) {
  return static_cast<float>(taps_inside(window.y, y) * taps_inside(window.x, x));
}

struct PixelPlace {
  int image;
  int y;
  int x;

  GANGLION_INLINE static PixelPlace of(Word row, Word height, Word width) {
    return {static_cast<int>(row / (height * width)), static_cast<int>(row / width % height),
            static_cast<int>(row % width)};
  }
};

template <class Kernel>
GANGLION_INLINE void pool_in_vectors(const Kernel& kernel, int row, int first, int end) {
  constexpr int lanes = 8;
  const PixelPlace place = kernel.place_of(row);
  for (; first + lanes <= end; first += lanes) kernel.template pool<lanes>(row, place, first);
  for (; first < end; ++first) kernel.template pool<1>(row, place, first);
}

// NOLINTBEGIN(*-avoid-c-arrays): NVRTC has no std::array
struct MaxPoolPixels {
  Table<> images;
  Out<> output;
  Out<> winners;
  Window window;
  int channels;

  GANGLION_INLINE PixelPlace place_of(int row) const { return PixelPlace::of(row, window.y.places, window.x.places); }

  template <int Lanes>
  GANGLION_INLINE void pool(int row, PixelPlace place, int first) const {
    float top[Lanes] = {};
    float winner[Lanes] = {};
    bool is_first = true;
    window.each_tap(place.y, place.x, [&](int tap, int pixel) {
      const float* values = &images[(place.image * window.pixels() + pixel) * channels + first];
      GANGLION_LANES
      for (int i = 0; i < Lanes; ++i) {
        const bool wins = is_first | (values[i] > top[i]) | is_nan(values[i]);
        top[i] = wins ? values[i] : top[i];
        winner[i] = wins ? static_cast<float>(tap) : winner[i];
      }
      is_first = false;
    });
    GANGLION_LANES
    for (int i = 0; i < Lanes; ++i) {
      output(row, first + i) = top[i];
      winners(row, first + i) = is_first ? -1 : winner[i];
    }
  }

  GANGLION_INLINE void operator()(int row, int column) const { pool<1>(row, place_of(row), column); }
  GANGLION_INLINE void run_of_columns(int row, int first, int end) const { pool_in_vectors(*this, row, first, end); }
};
GANGLION_KERNEL(MaxPoolPixels, DoesRunsOfColumns)

struct AveragePoolPixels {
  Table<> images;
  Out<> output;
  Window window;
  int channels;

  GANGLION_INLINE PixelPlace place_of(int row) const { return PixelPlace::of(row, window.y.places, window.x.places); }

  template <int Lanes>
  GANGLION_INLINE void pool(int row, PixelPlace place, int first) const {
    float total[Lanes] = {};
    window.each_tap(place.y, place.x, [&](int /*tap*/, int pixel) {
      const float* values = &images[(place.image * window.pixels() + pixel) * channels + first];
      GANGLION_LANES
      for (int i = 0; i < Lanes; ++i) total[i] += values[i];
    });
    const float count = taps_inside(window, place.y, place.x);
    GANGLION_LANES
    for (int i = 0; i < Lanes; ++i) output(row, first + i) = total[i] / count;
  }

  GANGLION_INLINE void operator()(int row, int column) const { pool<1>(row, place_of(row), column); }
  GANGLION_INLINE void run_of_columns(int row, int first, int end) const { pool_in_vectors(*this, row, first, end); }
};
GANGLION_KERNEL(AveragePoolPixels, DoesRunsOfColumns)

struct PoolPixelsBackward {
  Table<> output_delta;
  Table<> winners;
  Sum<> input_delta;
  Window window;
  int channels;
  int is_max;

  GANGLION_INLINE PixelPlace place_of(int row) const { return PixelPlace::of(row, window.y.length, window.x.length); }

  template <int Lanes>
  GANGLION_INLINE void pool(int row, PixelPlace pixel, int first) const {
    float total[Lanes] = {};
    window.each_cover(pixel.y, pixel.x, [&](int tap, int y, int x) {
      const int start = (pixel.image * window.places() + y * window.x.places + x) * channels + first;
      const float* deltas = &output_delta[start];
      if (is_max == 0) {
        const float count = taps_inside(window, y, x);
        GANGLION_LANES
        for (int i = 0; i < Lanes; ++i) total[i] += deltas[i] / count;
        return;
      }
      const float* taps = &winners[start];
      GANGLION_LANES
      for (int i = 0; i < Lanes; ++i) {
        const float delta = deltas[i];
        total[i] += taps[i] == static_cast<float>(tap) ? delta : 0;
      }
    });
    GANGLION_LANES
    for (int i = 0; i < Lanes; ++i) input_delta.add(row, first + i, total[i]);
  }

  GANGLION_INLINE void operator()(int row, int column) const { pool<1>(row, place_of(row), column); }
  GANGLION_INLINE void run_of_columns(int row, int first, int end) const { pool_in_vectors(*this, row, first, end); }
};
GANGLION_KERNEL(PoolPixelsBackward, DoesRunsOfColumns)
// NOLINTEND(*-avoid-c-arrays)

}  // namespace ganglion::kernels
