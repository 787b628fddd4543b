// A convolution without patches, for many small groups, where products would be too small to pay.
#pragma once

#include "kernels/core/grid.hpp"
#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

struct Groups {
  int count;
  int channels;  // of each
  int filters;
};

struct ConvolveMaps {
  Table<> images;
  Table<> weights;
  Sum<> maps;
  Window window;
  Groups groups;

  GANGLION_INLINE Grid grid() const { return {window.y.places, window.x.places}; }

  GANGLION_INLINE auto along(int image) const {
    return [=, this](int column, int filter, int y, int x) {
      const int first_plane = (image * groups.count + filter / groups.filters) * groups.channels;
      float total = 0;
      for (int c = 0; c < groups.channels; ++c) {
        window.each_tap(y, x, [&](int tap, int pixel) {
          total += weights[(filter * groups.channels + c) * window.taps() + tap] *
                   images[(first_plane + c) * window.pixels() + pixel];
        });
      }
      maps.add(image, column, total);
    };
  }

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }
};
GANGLION_KERNEL(ConvolveMaps, SlidesWindow<&ConvolveMaps::window>)

struct ConvolveImages {
  Table<> maps;
  Table<> weights;
  Sum<> images;
  Window window;
  Groups groups;

  GANGLION_INLINE Grid grid() const { return {window.y.length, window.x.length}; }

  GANGLION_INLINE auto along(int image) const {
    return [=, this](int column, int channel, int y, int x) {
      const int first_filter = channel / groups.channels * groups.filters;
      float total = 0;
      for (int filter = first_filter; filter < first_filter + groups.filters; ++filter) {
        const int first_weight = (filter * groups.channels + channel % groups.channels) * window.taps();
        const int first_place = (image * groups.count * groups.filters + filter) * window.places();
        window.each_cover(y, x, [&](int tap, int place_y, int place_x) {
          total += weights[first_weight + tap] * maps[first_place + place_y * window.x.places + place_x];
        });
      }
      images.add(image, column, total);
    };
  }

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }
};
GANGLION_KERNEL(ConvolveImages, SlidesWindow<&ConvolveImages::window>)

// Each launched row is one weight, and its columns are the batch.
struct ConvolveWeights {
  Table<> images;
  Table<> maps;
  Sum<> weights;
  Window window;
  Groups groups;

  GANGLION_INLINE void operator()(Team team, int weight, int batch) const {
    const int filter = weight / window.taps() / groups.channels;
    const int channel = filter / groups.filters * groups.channels + weight / window.taps() % groups.channels;
    const int tap_y = weight % window.taps() / window.x.size;
    const int tap_x = weight % window.x.size;
    const float total = team.sum(batch * window.y.places, window.x.places, [&](int line, int place_x) {
      const int image = line / window.y.places;
      const int place_y = line % window.y.places;
      const int y = window.y.pixel(place_y, tap_y);
      const int x = window.x.pixel(place_x, tap_x);
      if (!window.y.has(y) || !window.x.has(x)) return 0.0F;
      return images[(image * groups.count * groups.channels + channel) * window.pixels() + y * window.x.length + x] *
             maps[(image * groups.count * groups.filters + filter) * window.places() + place_y * window.x.places +
                  place_x];
    });
    team.once([&] { weights.add(weight, 0, total); });
  }
};
GANGLION_KERNEL(ConvolveWeights, SlidesWindow<&ConvolveWeights::window>)

}  // namespace ganglion::kernels
