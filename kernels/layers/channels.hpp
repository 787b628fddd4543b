// Blocks seen as [outer, channels, inner]. Inner is the pixels of an image, and otherwise 1.
#pragma once

#include "kernels/core/grid.hpp"
#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

struct Channels {
  int outer;
  int count;
  int inner;
};

struct AddChannelBias {
  Table<> bias;
  InOut<> values;
  int inner;

  GANGLION_INLINE Grid grid() const { return {1, inner}; }

  GANGLION_INLINE auto along(int row) const {
    return [=, this](int column, int channel, int /*y*/, int /*x*/) { values(row, column) += bias[channel]; };
  }

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }
};
GANGLION_KERNEL(AddChannelBias)

enum class ChannelTerm {
  value,
  product,            // with `other`, in the same shape
  squared_deviation,  // from the mean, where `other` holds each channel's sum
  count
};

// Each launched row is a channel within one of several parts of `outer`, and its columns are the length of a part.
struct SumChannel {
  Table<> values;
  Table<> other;
  Sum<> sums;
  Channels channels;
  ChannelTerm kind;

  GANGLION_INLINE void operator()(Team team, int row, int length) const {
    const int channel = row % channels.count;
    const int first = row / channels.count * length;
    const float mean = kind == ChannelTerm::squared_deviation
                           ? other[channel] / static_cast<float>(channels.outer * channels.inner)
                           : 0;
    const float total =
        team.sum(first + length < channels.outer ? length : channels.outer - first, channels.inner, [&](int i, int j) {
          const int index = ((first + i) * channels.count + channel) * channels.inner + j;
          const float value = values[index] - mean;
          return kind == ChannelTerm::value     ? value
                 : kind == ChannelTerm::product ? value * other[index]
                                                : value * value;
        });
    team.once([&] { sums.add(row, 0, total); });
  }
};
GANGLION_KERNEL(SumChannel, SwitchesOn<&SumChannel::kind>)

}  // namespace ganglion::kernels
