// Sums over all but the channels of a block, in two stages: first over parts of its rows, and then over those parts.
// The parts of a channel are a row, and whatever reads them is launched with a column for each part. So the compiler
// may cut the parts in another way: see engine/compiler/passes/band_sums.cpp.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// A block as [outer, count, inner]. Inner is the pixels of an image, and otherwise 1.
struct Channels {
  int outer;
  int count;
  int inner;
};

enum class ChannelTerm {
  value,
  product,  // with `other` in the same shape, less its channel's `centre` if there is one
  moments,
  count
};

// A part's moments are its number of values, their mean, and the sum of their squared deviations from that.
constexpr int moment_count = 3;

// Each launched row is one part of a channel, and its columns are the length of a part.
struct SumChannel {
  Table<> values;
  Table<> other;
  Table<> centre;
  Out<> parts;
  Channels channels;
  ChannelTerm kind;

  GANGLION_INLINE void operator()(Team team, int row, int length) const {
    const int count = (channels.outer + length - 1) / length;
    const int channel = row / count;
    const int first = row % count * length;
    const int outer = first + length < channels.outer ? length : channels.outer - first;
    const auto sum = [&](auto term) {
      return team.sum(outer, channels.inner, [&](int i, int j) {
        return term(((first + i) * channels.count + channel) * channels.inner + j);
      });
    };
    const float middle = centre ? centre[channel] : 0;
    const float total =
        sum([&](int at) { return kind == ChannelTerm::product ? values[at] * (other[at] - middle) : values[at]; });
    if (kind != ChannelTerm::moments) return team.once([&] { parts(row, 0) = total; });
    const auto size = static_cast<float>(outer * channels.inner);
    const float mean = total / size;
    const float squares = sum([&](int at) { return (values[at] - mean) * (values[at] - mean); });
    team.once([&] {
      parts(row, 0) = size;
      parts(row, 1) = mean;
      parts(row, 2) = squares;
    });
  }
};
GANGLION_KERNEL(SumChannel, SwitchesOn<&SumChannel::kind>)

struct AddParts {
  In<> parts;
  In<> factor;  // may be empty
  Sum<> total;

  GANGLION_INLINE void operator()(Team team, int row, int count) const {
    const float sum = team.sum(count, [&](int part) { return parts(row, part); });
    team.once([&] { total.add(row, 0, factor ? sum * factor(row, 0) : sum); });
  }
};
GANGLION_KERNEL(AddParts)

}  // namespace ganglion::kernels
