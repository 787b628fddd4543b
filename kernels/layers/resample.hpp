// Looks at a part of each image through a grid of another size. A placement is the part's centre, from -1 to 1 across
// and down, and its size as a share of the image. With listed pixels, it holds those of the rows and then the columns.
#pragma once

#include "kernels/core/grid.hpp"
#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

enum class Sampling { nearest, linear, linear_into_zeros, listed };

// The two pixels around a point of one axis.
struct Interpolation {
  int first;
  float share;  // of the second

  GANGLION_INLINE static Interpolation around(float point) {
    return {static_cast<int>(floorf(point)), point - floorf(point)};
  }

  GANGLION_INLINE float weight(int pixel) const { return pixel == first ? 1 - share : pixel == first + 1 ? share : 0; }
};

struct SampledAxis {
  int length;
  int places;
  int first;  // of a crop, which takes whole pixels; else -1
  Sampling sampling;

  // From -1 to 1.
  GANGLION_INLINE float offset(int place) const {
    return static_cast<float>(2 * place + 1) / static_cast<float>(places) - 1;
  }

  GANGLION_INLINE Interpolation at(int place, float centre, float scale) const {
    if (first >= 0) return {first + place, 0};
    if (sampling == Sampling::nearest) return {static_cast<int>(static_cast<Long>(place) * length / places), 0};
    const float edge = sampling == Sampling::linear ? 0 : 2;
    const float point = ((centre + scale * offset(place) + 1) * static_cast<float>(length) - 1) / 2;
    const float inside = is_nan(point) ? -edge : at_most(at_least(point, -edge), static_cast<float>(length - 1) + edge);
    return Interpolation::around(inside);
  }
};

struct SampledGrid {
  SampledAxis y;
  SampledAxis x;
  int channels;

  GANGLION_INLINE float pixel(Table<> images, int plane, int row, int column) const {
    return Word(row) < Word(y.length) && Word(column) < Word(x.length)
               ? images[(plane * y.length + row) * x.length + column]
               : 0;
  }

  GANGLION_INLINE float across(Table<> images, int plane, int row, Interpolation at) const {
    const float left = pixel(images, plane, row, at.first);
    return at.share == 0 ? left : left + at.share * (pixel(images, plane, row, at.first + 1) - left);
  }

  // Without a placement the part is the whole image.
  GANGLION_INLINE Interpolation down(Table<> placement, int image, int place) const {
    if (y.sampling == Sampling::listed) return Interpolation::around(placement[place]);
    return y.at(place, placement ? placement[3 * image + 1] : 0, placement ? placement[3 * image + 2] : 1);
  }
  GANGLION_INLINE Interpolation along(Table<> placement, int image, int place) const {
    if (x.sampling == Sampling::listed) return Interpolation::around(placement[y.places + place]);
    return x.at(place, placement ? placement[3 * image] : 0, placement ? placement[3 * image + 2] : 1);
  }
};

struct Resample {
  Table<> images;
  Table<> placement;
  Out<> output;
  SampledGrid sampler;

  GANGLION_INLINE Grid grid() const { return {sampler.y.places, sampler.x.places}; }

  GANGLION_INLINE auto along(int image) const {
    return [=, this](int column, int channel, int y, int x) {
      const int plane = image * sampler.channels + channel;
      const Interpolation down = sampler.down(placement, image, y);
      const Interpolation across = sampler.along(placement, image, x);
      const float upper = sampler.across(images, plane, down.first, across);
      output(image, column) =
          down.share == 0 ? upper
                          : upper + down.share * (sampler.across(images, plane, down.first + 1, across) - upper);
    };
  }

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }
};
GANGLION_KERNEL(Resample)

// Each pixel gathers from the places that saw it, since scattering would need atomic additions.
struct ResampleBackward {
  Table<> output_delta;
  Table<> placement;
  Sum<> images_delta;
  SampledGrid sampler;

  GANGLION_INLINE Grid grid() const { return {sampler.y.length, sampler.x.length}; }

  GANGLION_INLINE auto along(int image) const {
    return [=, this](int column, int channel, int y, int x) {
      float total = 0;
      for (int i = 0; i < sampler.y.places; ++i) {
        const float weight = sampler.down(placement, image, i).weight(y);
        const int first = ((image * sampler.channels + channel) * sampler.y.places + i) * sampler.x.places;
        for (int j = 0; weight != 0 && j < sampler.x.places; ++j)
          total += weight * sampler.along(placement, image, j).weight(x) * output_delta[first + j];
      }
      images_delta.add(image, column, total);
    };
  }

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }
};
GANGLION_KERNEL(ResampleBackward)

struct PlacementBackward {
  Table<> images;
  Table<> placement;
  In<> output_delta;
  Sum<> placement_delta;
  SampledGrid sampler;

  GANGLION_INLINE void operator()(Team team, int image, int columns) const {
    for (int part = 0; part < 3; ++part) {
      const float total = team.sum(columns, [&](int i) { return output_delta(image, i) * slope(image, i, part); });
      team.once([&] { placement_delta.add(image, part, total); });
    }
  }

  GANGLION_INLINE float slope(int image, int column, int part) const {
    const int x = column % sampler.x.places;
    const int y = column / sampler.x.places % sampler.y.places;
    const int plane = image * sampler.channels + column / sampler.x.places / sampler.y.places;
    const Interpolation down = sampler.down(placement, image, y);
    const Interpolation across = sampler.along(placement, image, x);
    const auto step = [&](int row) {
      return sampler.pixel(images, plane, row, across.first + 1) - sampler.pixel(images, plane, row, across.first);
    };
    const float by_x = ((1 - down.share) * step(down.first) + down.share * step(down.first + 1)) *
                       static_cast<float>(sampler.x.length) / 2;
    const float by_y =
        (sampler.across(images, plane, down.first + 1, across) - sampler.across(images, plane, down.first, across)) *
        static_cast<float>(sampler.y.length) / 2;
    return part == 0 ? by_x : part == 1 ? by_y : by_x * sampler.x.offset(x) + by_y * sampler.y.offset(y);
  }
};
GANGLION_KERNEL(PlacementBackward)

}  // namespace ganglion::kernels
