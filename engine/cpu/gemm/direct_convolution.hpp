// Convolutions of stride 1 without patches. With few filters, copying a value for each tap costs about as much as
// multiplying it. So a thread copies a strip of the image once, with its padding, and every tap reads that.
#pragma once

#include <cstddef>

#include "engine/cpu/gemm/vectors.hpp"

namespace ganglion::cpu {

struct DirectAxis {
  int length;  // of the image
  int places;  // of the result
  int taps;
  int dilation;
  int padding;  // before the image; it may be negative

  int halo() const { return (taps - 1) * dilation; }
};

// Images and results have their channels last, and the weights are [tap, channel, filter].
struct DirectConvolution {
  const float* images;
  DirectAxis y;
  DirectAxis x;
  int channels;
  int filters;

  bool pays(Vectors vectors) const;
};

// They count the result's pixels over all images, or the taps.
struct Interval {
  int first;
  int end;
};

// `results` starts at the first image. The order of each sum does not depend on `pixels`.
void convolve_directly(const DirectConvolution& shape, const float* weights, float* results, std::ptrdiff_t stride,
                       bool adds, Interval pixels, Vectors vectors);

// What these pixels give to the gradient of these taps. `gradient` starts at tap 0, and `deltas` at the first image.
void sum_gradient_directly(const DirectConvolution& shape, const float* deltas, float* gradient, Interval taps,
                           Interval pixels, Vectors vectors);

}  // namespace ganglion::cpu
