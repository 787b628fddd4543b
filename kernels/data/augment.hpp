// Random changes of images. Each image draws one affine map, which leads from a pixel of the result to its place in the
// input. A map is {xx, xy, x, yx, yy, y}, and both places count from the image's centre.
#pragma once

#include "kernels/core/kernel.hpp"
#include "kernels/core/philox.hpp"

namespace ganglion::kernels {

constexpr int affine_map_size = 6;

// Over [images, affine_map_size].
struct DrawAffineMap {
  One<Long> key;
  One<Long> runs;
  Out<> maps;
  int first;  // the images that other ranks draw before these
  int shift;
  int flips;
  float rotate;  // in radians, as `shear` is
  float zoom;
  float shear;

  GANGLION_INLINE void operator()(int row, int column) const {
    const RandomBits moves = random_bits(*key, *runs, 2 * Long(first + row));
    const RandomBits bends = random_bits(*key, *runs, 2 * Long(first + row) + 1);
    const float angle = rotate * (2 * unit_uniform(bends.x) - 1);
    const float scale = 1 + zoom * (2 * unit_uniform(bends.y) - 1);
    const float slant = tanf(shear * (2 * unit_uniform(bends.z) - 1));
    const float mirror = flips != 0 && unit_uniform(moves.z) < 0.5F ? -1.0F : 1.0F;
    const bool is_x = column < 3;
    const float from_x = is_x ? cosf(angle) : sinf(angle);
    const float from_y = is_x ? -sinf(angle) : cosf(angle);
    const auto offset = static_cast<float>(random_below(is_x ? moves.x : moves.y, 2 * shift + 1) - shift);
    maps(row, column) = column % 3 == 0   ? mirror * from_x / scale
                        : column % 3 == 1 ? (from_x * slant + from_y) / scale
                                          : offset;
  }
};
GANGLION_KERNEL(DrawAffineMap)

// Over [images × channels × height, width]. Zeros come in from outside.
struct WarpImages {
  Table<> input;
  Table<> maps;
  Out<> output;
  int channels;
  int height;
  int width;
  int interpolates;  // otherwise the maps only shift and flip, and pixels are copied

  GANGLION_INLINE float pixel(int plane, int y, int x) const {
    return y >= 0 && y < height && x >= 0 && x < width ? input[(plane * height + y) * width + x] : 0.0F;
  }

  GANGLION_INLINE void operator()(int row, int column) const {
    const int plane = row / height;
    const int map = plane / channels * affine_map_size;
    if (interpolates == 0) {
      output(row, column) = pixel(plane, row % height + static_cast<int>(maps[map + 5]),
                                  (maps[map] < 0 ? width - 1 - column : column) + static_cast<int>(maps[map + 2]));
      return;
    }
    const float middle_x = 0.5F * static_cast<float>(width - 1);
    const float middle_y = 0.5F * static_cast<float>(height - 1);
    const float across = static_cast<float>(column) - middle_x;
    const float down = static_cast<float>(row % height) - middle_y;
    // Far outside is as good as just outside, and fits an int.
    const float x = at_most(at_least(maps[map] * across + maps[map + 1] * down + maps[map + 2] + middle_x, -2),
                            static_cast<float>(width));
    const float y = at_most(at_least(maps[map + 3] * across + maps[map + 4] * down + maps[map + 5] + middle_y, -2),
                            static_cast<float>(height));
    const int left = static_cast<int>(floorf(x));
    const int top = static_cast<int>(floorf(y));
    const float right = x - floorf(x);
    const float below = y - floorf(y);
    const float upper = (1 - right) * pixel(plane, top, left) + right * pixel(plane, top, left + 1);
    const float lower = (1 - right) * pixel(plane, top + 1, left) + right * pixel(plane, top + 1, left + 1);
    output(row, column) = (1 - below) * upper + below * lower;
  }
};
GANGLION_KERNEL(WarpImages)

// The gradient of a WarpImages that does not interpolate, over the same rows and columns.
struct ShiftImagesBack {
  Table<> output_delta;
  Table<> maps;
  Sum<> input_delta;
  int channels;
  int height;
  int width;

  GANGLION_INLINE void operator()(int row, int column) const {
    const int plane = row / height;
    const int map = plane / channels * affine_map_size;
    const int y = row % height - static_cast<int>(maps[map + 5]);
    const int shifted = column - static_cast<int>(maps[map + 2]);
    const int x = maps[map] < 0 ? width - 1 - shifted : shifted;
    const bool is_seen = y >= 0 && y < height && x >= 0 && x < width;
    input_delta.add(row, column, is_seen ? output_delta[(plane * height + y) * width + x] : 0.0F);
  }
};
GANGLION_KERNEL(ShiftImagesBack)

}  // namespace ganglion::kernels
