// Padding is never a winner, and never counts in an average.
#pragma once

#include "kernels/layers/pixel_pooling.hpp"

namespace ganglion::kernels {

// The first of equals wins, and a NaN always does.
struct MaxPool {
  Table<> images;
  Out<> output;
  Out<> winners;  // the tap
  Window window;
  int channels;

  GANGLION_INLINE Grid grid() const { return {window.y.places, window.x.places}; }

  GANGLION_INLINE auto along(int image) const {
    return [=, this](int column, int channel, int y, int x) {
      float top = 0;
      int winner = -1;
      window.each_tap(y, x, [&](int tap, int pixel) {
        const float value = images[(image * channels + channel) * window.pixels() + pixel];
        const bool wins = winner < 0 || value > top || is_nan(value);
        top = wins ? value : top;
        winner = wins ? tap : winner;
      });
      output(image, column) = top;
      winners(image, column) = static_cast<float>(winner);
    };
  }

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }

#ifndef __CUDACC__
  GANGLION_INLINE bool whole_line(int image, int column, int channel, int y) const {
    if (window.y.size != 2 || window.x.size != 2 || !window.stays_inside()) return false;
    const float* first =
        &images[(image * channels + channel) * window.pixels() + window.y.pixel(y, 0) * window.x.length];
    const std::ptrdiff_t below = window.y.dilation * window.x.length;
#pragma omp simd simdlen(4)
    for (std::ptrdiff_t x = 0; x < window.x.places; ++x) {
      const float* corner = first + x * window.x.stride;
      float top = corner[0];
      float winner = 0;
      const auto challenge = [&](float value, float tap) {
        const bool wins = (value > top) | is_nan(value);
        top = wins ? value : top;
        winner = wins ? tap : winner;
      };
      challenge(corner[window.x.dilation], 1);
      challenge(corner[below], 2);
      challenge(corner[below + window.x.dilation], 3);
      (&output(image, column))[x] = top;
      (&winners(image, column))[x] = winner;
    }
    return true;
  }
#endif
};
GANGLION_KERNEL(MaxPool, SlidesWindow<&MaxPool::window>, ReadsPlanes<&MaxPool::images, &MaxPool::channels>,
                DoesWholeLine, WithChannelsLast<MaxPoolPixels, &MaxPool::channels>)

struct AveragePool {
  Table<> images;
  Out<> output;
  Window window;
  int channels;

  GANGLION_INLINE Grid grid() const { return {window.y.places, window.x.places}; }

  GANGLION_INLINE auto along(int image) const {
    return [=, this](int column, int channel, int y, int x) {
      float total = 0;
      window.each_tap(y, x, [&](int /*tap*/, int pixel) {
        total += images[(image * channels + channel) * window.pixels() + pixel];
      });
      output(image, column) = total / taps_inside(window, y, x);
    };
  }

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }
};
GANGLION_KERNEL(AveragePool, SlidesWindow<&AveragePool::window>,
                ReadsPlanes<&AveragePool::images, &AveragePool::channels>,
                WithChannelsLast<AveragePoolPixels, &AveragePool::channels>)

// Of an average if there are no winners.
struct PoolBackward {
  Table<> output_delta;
  Table<> winners;
  Sum<> input_delta;
  Window window;
  int channels;
  int is_max;

  GANGLION_INLINE Grid grid() const { return {window.y.length, window.x.length}; }

  GANGLION_INLINE auto along(int image) const {
    return [=, this](int column, int channel, int y, int x) {
      float total = 0;
      window.each_cover(y, x, [&](int tap, int place_y, int place_x) {
        const int place = (image * channels + channel) * window.places() + place_y * window.x.places + place_x;
        const float delta = output_delta[place];
        total += is_max == 0                                 ? delta / taps_inside(window, place_y, place_x)
                 : winners[place] == static_cast<float>(tap) ? delta
                                                             : 0;
      });
      input_delta.add(image, column, total);
    };
  }

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }

#ifndef __CUDACC__
  GANGLION_INLINE bool whole_line(int image, int column, int channel, int y) const {
    const int size = window.x.size;
    const auto tiles = [](Slide slide) {
      return slide.stride == slide.size && slide.dilation == 1 && slide.padding == 0 &&
             slide.places * slide.size == slide.length;
    };
    if (is_max == 0 || size != 2 || input_delta.overwrite == 0 || !tiles(window.x) || !tiles(window.y)) return false;
    const int first = (image * channels + channel) * window.places() + y / window.y.size * window.x.places;
    const int first_tap = y % window.y.size * size;

    float* pixels = &input_delta(image, column);
    const float* deltas = &output_delta[first];
    const float* taps = &winners[first];
    const auto left = static_cast<float>(first_tap);
#pragma omp simd simdlen(4)
    for (std::ptrdiff_t place = 0; place < window.x.places; ++place) {
      const float delta = 0 + deltas[place];
      pixels[2 * place] = taps[place] == left ? delta : 0;
      pixels[2 * place + 1] = taps[place] == left + 1 ? delta : 0;
    }
    return true;
  }
#endif
};
GANGLION_KERNEL(PoolBackward, SlidesWindow<&PoolBackward::window>, DoesWholeLine,
                WithChannelsLast<PoolPixelsBackward, &PoolBackward::channels>)

}  // namespace ganglion::kernels
