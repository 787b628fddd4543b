// Element kernels whose columns are planes of an image. Such a kernel has
//   Grid grid() const
//   auto along(int row) const      gives a body (int column, int plane, int y, int x)
// so that the CPU can walk a row in nested loops and never divide. Where that body does not vectorise, the kernel may
// have the trait DoesWholeLine or DoesWholeLines.
#pragma once

#include "kernels/core/portable.hpp"

namespace ganglion::kernels {

struct Grid {
  int height;
  int width;
};

// Neighbouring lines of a plane.
struct Band {
  static constexpr int most_lines = 16;
  int first;
  int count;
};

template <class Kernel>
GANGLION_INLINE void visit_element(const Kernel& kernel, int row, int column) {
  const Grid grid = kernel.grid();
  const Word line = Word(column) / Word(grid.width);
  kernel.along(row)(column, line / Word(grid.height), line % Word(grid.height), Word(column) % Word(grid.width));
}

// How a window slides along one axis of an image.
struct Slide {
  int length;
  int places;  // of the window
  int size;
  int stride;
  int dilation;
  int padding;  // before the image

  // The pixel under a tap of the window, which may lie in the padding.
  GANGLION_INLINE int pixel(int place, int tap) const { return place * stride + tap * dilation - padding; }
  GANGLION_INLINE bool has(int pixel) const { return Word(pixel) < Word(length); }

  // Calls `body(place, tap)` for each time that the pixel is under the window.
  template <class Body>
  GANGLION_INLINE void each_cover(int pixel, Body body) const {
    if (stride >= size && dilation == 1) {
      const int place = Word(pixel + padding) / Word(stride);
      const int tap = pixel + padding - place * stride;
      if (tap < size && place < places) body(place, tap);
      return;
    }
    for (int tap = 0; tap < size; ++tap) {
      const int start = pixel + padding - tap * dilation;
      const int place = stride == 1 ? start : start / stride;
      if (start >= 0 && place * stride == start && place < places) body(place, tap);
    }
  }
};

struct Window {
  Slide y;
  Slide x;

  GANGLION_INLINE int pixels() const { return y.length * x.length; }
  GANGLION_INLINE int places() const { return y.places * x.places; }
  GANGLION_INLINE int taps() const { return y.size * x.size; }

  GANGLION_INLINE bool stays_inside() const {
    return y.padding == 0 && x.padding == 0 && y.pixel(y.places - 1, y.size - 1) < y.length &&
           x.pixel(x.places - 1, x.size - 1) < x.length;
  }

  // Calls `body(tap, pixel)` for each tap that is inside the image.
  template <class Body>
  GANGLION_INLINE void each_tap(int place_y, int place_x, Body body) const {
    for (int i = 0; i < y.size; ++i) {
      for (int j = 0; j < x.size; ++j) {
        const int row = y.pixel(place_y, i);
        const int column = x.pixel(place_x, j);
        if (stays_inside() || (y.has(row) && x.has(column))) body(i * x.size + j, row * x.length + column);
      }
    }
  }

  // Calls `body(tap, place_y, place_x)` for each time that the pixel is under the window.
  template <class Body>
  GANGLION_INLINE void each_cover(int pixel_y, int pixel_x, Body body) const {
    y.each_cover(pixel_y, [&](int place_y, int i) {
      x.each_cover(pixel_x, [&](int place_x, int j) { body(i * x.size + j, place_y, place_x); });
    });
  }
};

}  // namespace ganglion::kernels
