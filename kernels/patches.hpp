// A convolution as a product: weights [filters, channels × taps] times patches [channels × taps, batch × places] gives
// lines [filters, batch × places]. In this layout every copy moves runs of neighbours.
#pragma once

#ifndef __CUDACC__
#include <algorithm>
#include <array>
#endif

#include "kernels/core/grid.hpp"
#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// The patches of some channels, from `first_channel` on.
struct Unfold {
  static constexpr bool is_light = true;
  Table<> images;
  Out<> patches;
  Window window;
  int channels;
  int first_channel;

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }
  GANGLION_INLINE Grid grid() const { return {window.y.places, window.x.places}; }

  GANGLION_INLINE auto along(int row) const {
    const int channel = first_channel + row / window.taps();
    const int tap_y = row % window.taps() / window.x.size;
    const int tap_x = row % window.x.size;
    return [=, this](int column, int image, int place_y, int place_x) {
      const int y = window.y.pixel(place_y, tap_y);
      const int x = window.x.pixel(place_x, tap_x);
      const int first = (image * channels + channel) * window.pixels();
      patches(row, column) =
          window.stays_inside() || (window.y.has(y) && window.x.has(x)) ? images[first + y * window.x.length + x] : 0;
    };
  }
};
GANGLION_KERNEL(Unfold)

// Adds to each pixel its share of every patch that covers it.
struct Fold {
  Table<> patches;
  Sum<> images;
  Window window;
  int batch;

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }
  GANGLION_INLINE Grid grid() const { return {window.y.length, window.x.length}; }

  GANGLION_INLINE auto along(int image) const {
    return [=, this](int column, int channel, int y, int x) {
      float total = 0;
      window.each_cover(y, x, [&](int tap, int place_y, int place_x) {
        total += patches[((channel * window.taps() + tap) * batch + image) * window.places() +
                         place_y * window.x.places + place_x];
      });
      images.add(image, column, total);
    };
  }

#ifndef __CUDACC__
  GANGLION_INLINE bool whole_line(int image, int column, int channel, int y) const {
    constexpr int lanes = 16;
    if (window.x.stride != 1) return false;
    for (int first = 0; first < window.x.length; first += lanes) {
      alignas(64) std::array<float, lanes> totals{};
      window.y.each_cover(y, [&](int place_y, int i) {
        for (int j = 0; j < window.x.size; ++j) {
          const int start = first - window.x.pixel(0, j);
          const int tap = i * window.x.size + j;
          const float* line = &patches[((channel * window.taps() + tap) * batch + image) * window.places() +
                                       place_y * window.x.places] +
                              start;
#pragma omp simd
          for (int lane = 0; lane < lanes; ++lane)
            totals[lane] += Word(start + lane) < Word(window.x.places) ? line[lane] : 0.0F;
        }
      });
      for (int x = first; x < std::min(first + lanes, window.x.length); ++x)
        images.add(image, column + x, totals[x - first]);
    }
    return true;
  }
#endif
};
GANGLION_KERNEL(Fold)

// Adds [planes, rows, size] to [rows, planes, size], which turns maps into lines and lines into maps.
struct SwapAxes {
  Table<> input;
  Sum<> output;
  int rows;
  int size;

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }
  GANGLION_INLINE Grid grid() const { return {1, size}; }

  GANGLION_INLINE auto along(int row) const {
    return [=, this](int column, int plane, int /*y*/, int x) {
      output.add(row, column, input[(plane * rows + row) * size + x]);
    };
  }
};
GANGLION_KERNEL(SwapAxes)

}  // namespace ganglion::kernels
