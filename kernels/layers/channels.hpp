// Kernels with a value for each channel come in two forms. With a Table of such values, a row is an image whose planes
// are the channels. With a PerColumn, each column is a channel, as in a vector or in a pixel with its channels last.
#pragma once

#include "kernels/core/grid.hpp"
#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

template <class PerChannel>
constexpr bool has_planes = PerChannel::reach == Reach::anywhere;

GANGLION_INLINE float of_channel(const Table<>& values, int channel) { return values[channel]; }
GANGLION_INLINE float of_channel(const PerColumn<>& values, int channel) { return values(0, channel); }

template <class PerChannel, class Kernel>
GANGLION_INLINE void visit_channel(const Kernel& kernel, int row, int column) {
  if constexpr (has_planes<PerChannel>) {
    visit_element(kernel, row, column);
  } else {
    kernel.along(row)(column, column, 0, 0);
  }
}

template <class PerChannel>
struct AddBiasOf {
  PerChannel bias;
  InOut<> values;
  int channels;
  int inner;

  GANGLION_INLINE Grid grid() const requires has_planes<PerChannel> { return {1, inner}; }

  GANGLION_INLINE auto along(int row) const {
    return
        [=, this](int column, int channel, int /*y*/, int /*x*/) { values(row, column) += of_channel(bias, channel); };
  }

  GANGLION_INLINE void operator()(int row, int column) const { visit_channel<PerChannel>(*this, row, column); }
};
using AddColumnBias = AddBiasOf<PerColumn<>>;
using AddChannelBias = AddBiasOf<Table<>>;
GANGLION_KERNEL(AddColumnBias, Light, AllowsBf16)
GANGLION_KERNEL(AddChannelBias, WithChannelsLast<AddColumnBias, &AddChannelBias::channels>)

}  // namespace ganglion::kernels
