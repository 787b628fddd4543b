// A convolution as a product: weights [filters, channels × taps] times patches [channels × taps, batch × places] gives
// lines [filters, batch × places]. In this layout every copy moves runs of neighbours.
#pragma once

#ifndef __CUDACC__
#include <array>
#include <cstddef>
#endif

#include "kernels/core/grid.hpp"
#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// The patches of some channels, from `first_channel` on.
struct Unfold {
  Table<> images;
  Out<> patches;
  Window window;
  int channels;
  int first_channel;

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

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }

#ifndef __CUDACC__
  static constexpr int least_line = 8;

  // The last run of a line overlaps the one before, since AVX2's masked stores are slow on AMD's processors.
  GANGLION_INLINE void copy_lines(const float* from, float* to, int count) const {
    const std::ptrdiff_t from_step = std::ptrdiff_t{window.y.stride} * window.x.length;
    const std::ptrdiff_t width = window.x.places;
    for (std::ptrdiff_t first = 0; first < width; first += least_line) {
      const std::ptrdiff_t x = std::min(first, width - least_line);
      for (int line = 0; line < count; ++line) {
#pragma omp simd
        for (int lane = 0; lane < least_line; ++lane) to[line * width + x + lane] = from[line * from_step + x + lane];
      }
    }
  }

  GANGLION_INLINE bool whole_lines(int row, int column, int image, Band band) const {
    constexpr int lanes = 16;
    if (window.x.stride != 1) return false;
    const int tap = row % window.taps();
    const float* plane = &images[(image * channels + first_channel + row / window.taps()) * window.pixels()];
    const int top = window.y.pixel(band.first, tap / window.x.size);
    if (window.stays_inside() && window.x.places >= least_line) {
      const float* from = plane + std::ptrdiff_t{top} * window.x.length + window.x.pixel(0, tap % window.x.size);
      copy_lines(from, &patches(row, column), band.count);
      return true;
    }
    for (int first = 0; first < window.x.places; first += lanes) {
      const int start = window.x.pixel(first, tap % window.x.size);
      const int count = window.x.places - first;
      float* to = &patches(row, column + first);
      for (int line = 0; line < band.count; ++line, to += window.x.places) {
        const int y = top + line * window.y.stride;
        const float* from = plane + std::ptrdiff_t{y} * window.x.length + start;
        const Word length = window.y.has(y) ? window.x.length : 0;
#pragma omp simd
        for (int lane = 0; lane < lanes; ++lane) {
          const float value = Word(start + lane) < length ? from[lane] : 0.0F;
          if (lane < count) to[lane] = value;
        }
      }
    }
    return true;
  }
#endif
};
GANGLION_KERNEL(Unfold, Light, SlidesWindow<&Unfold::window>, DoesWholeLines)

// Adds to each pixel its share of every patch that covers it.
struct Fold {
  Table<> patches;
  Sum<> images;
  Window window;
  int batch;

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

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }

#ifndef __CUDACC__
  // A row of taps at a time, since all of them together would evict each other from the cache.
  GANGLION_INLINE bool whole_lines(int image, int column, int channel, Band band) const {
    constexpr int lanes = 16;
    if (window.x.stride != 1 || window.y.stride != 1) return false;
    const std::ptrdiff_t tap_step = std::ptrdiff_t{batch} * window.places();
    const std::ptrdiff_t channel_step = tap_step * window.taps();
    const float* plane = &patches[image * window.places()] + channel * channel_step;
    for (int first = 0; first < window.x.length; first += lanes) {
      alignas(64) std::array<std::array<float, lanes>, Band::most_lines> totals{};
      for (int i = 0; i < window.y.size; ++i) {
        const int top = band.first - window.y.pixel(0, i);
        for (int j = 0; j < window.x.size; ++j) {
          const int start = first - window.x.pixel(0, j);
          const float* taps = plane + (i * window.x.size + j) * tap_step + start;
          for (int y = std::max(0, -top); y < std::min(band.count, window.y.places - top); ++y) {
            const float* line = taps + std::ptrdiff_t{top + y} * window.x.places;
            __builtin_prefetch(line + channel_step, 0, 2);
#pragma omp simd
            for (int lane = 0; lane < lanes; ++lane)
              totals[y][lane] += Word(start + lane) < Word(window.x.places) ? line[lane] : 0.0F;
          }
        }
      }
      for (int y = 0; y < band.count; ++y) {
        for (int x = first; x < std::min(first + lanes, window.x.length); ++x)
          images.add(image, column + y * window.x.length + x, totals[y][x - first]);
      }
    }
    return true;
  }
#endif
};
GANGLION_KERNEL(Fold, SlidesWindow<&Fold::window>, DoesWholeLines)

// Adds [planes, rows, size] to [rows, planes, size], which turns maps into lines and lines into maps.
struct SwapAxes {
  Table<> input;
  Sum<> output;
  int rows;
  int size;

  GANGLION_INLINE Grid grid() const { return {1, size}; }

  GANGLION_INLINE auto along(int row) const {
    return [=, this](int column, int plane, int /*y*/, int x) {
      output.add(row, column, input[(plane * rows + row) * size + x]);
    };
  }

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }
};
GANGLION_KERNEL(SwapAxes)

}  // namespace ganglion::kernels
