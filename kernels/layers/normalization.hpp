#pragma once

#include "kernels/core/channel_sums.hpp"
#include "kernels/layers/channels.hpp"

namespace ganglion::kernels {

// Each launched row is a channel, with the moments of its parts. The stored variance is the unbiased one, which a
// single value does not have.
struct BatchStatistics {
  In<> parts;
  Out<> centre;
  Out<> inverse_deviation;
  InOut<> mean;
  InOut<> variance;
  float count;
  float momentum;
  float epsilon;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const auto moment = [&](int part, int which) { return parts(row, moment_count * part + which); };
    const float first = moment(0, 1);
    const float middle =
        first + team.sum(columns, [&](int i) { return moment(i, 0) * (moment(i, 1) - first); }) / count;
    const float squares = team.sum(columns, [&](int i) {
      return moment(i, 2) + moment(i, 0) * (moment(i, 1) - middle) * (moment(i, 1) - middle);
    });
    team.once([&] {
      centre(row, 0) = middle;
      inverse_deviation(row, 0) = 1 / sqrtf(squares / count + epsilon);
      mean(row, 0) += momentum * (middle - mean(row, 0));
      variance(row, 0) += count > 1 ? momentum * (squares / (count - 1) - variance(row, 0)) : 0;
    });
  }
};
GANGLION_KERNEL(BatchStatistics)

struct StoredInverseDeviation {
  In<> variance;
  Out<> inverse_deviation;
  float epsilon;

  GANGLION_INLINE void operator()(int row, int column) const {
    inverse_deviation(row, column) = 1 / sqrtf(variance(row, column) + epsilon);
  }
};
GANGLION_KERNEL(StoredInverseDeviation)

template <class PerChannel>
struct NormalizeOf {
  In<> input;
  PerChannel centre;
  PerChannel inverse_deviation;
  PerChannel scale;
  PerChannel bias;
  Out<> normalized;
  Out<> output;
  int channels;
  int inner;

  GANGLION_INLINE Grid grid() const requires has_planes<PerChannel> { return {1, inner}; }

  GANGLION_INLINE auto along(int row) const {
    return [=, this](int column, int channel, int /*y*/, int /*x*/) {
      const float value = (input(row, column) - of_channel(centre, channel)) * of_channel(inverse_deviation, channel);
      normalized(row, column) = value;
      output(row, column) = value * of_channel(scale, channel) + of_channel(bias, channel);
    };
  }

  GANGLION_INLINE void operator()(int row, int column) const { visit_channel<PerChannel>(*this, row, column); }
};
using NormalizeColumns = NormalizeOf<PerColumn<>>;
using NormalizeChannels = NormalizeOf<Table<>>;
GANGLION_KERNEL(NormalizeColumns, Light, AllowsBf16)
GANGLION_KERNEL(NormalizeChannels, WithChannelsLast<NormalizeColumns, &NormalizeChannels::channels>)

enum class NormPoint { input, normalized, count };

template <class PerChannel>
struct NormalizeBackwardOf {
  In<> output_delta;
  In<> point;
  PerChannel centre;  // empty unless the point is the input
  PerChannel inverse_deviation;
  PerChannel scale;
  PerChannel delta_sum;
  PerChannel product_sum;
  Sum<> input_delta;
  int channels;
  int inner;
  float share;  // of each value in its channel's statistics
  NormPoint kind;

  GANGLION_INLINE Grid grid() const requires has_planes<PerChannel> { return {1, inner}; }

  GANGLION_INLINE auto along(int row) const {
    return [=, this](int column, int channel, int /*y*/, int /*x*/) {
      const float factor = of_channel(inverse_deviation, channel);
      const float normalized =
          kind == NormPoint::input ? (point(row, column) - of_channel(centre, channel)) * factor : point(row, column);
      const float common = share * (of_channel(delta_sum, channel) + normalized * of_channel(product_sum, channel));
      input_delta.add(row, column, of_channel(scale, channel) * factor * (output_delta(row, column) - common));
    };
  }

  GANGLION_INLINE void operator()(int row, int column) const { visit_channel<PerChannel>(*this, row, column); }
};
using NormalizeColumnsBackward = NormalizeBackwardOf<PerColumn<>>;
using NormalizeChannelsBackward = NormalizeBackwardOf<Table<>>;
GANGLION_KERNEL(NormalizeColumnsBackward, SwitchesOn<&NormalizeColumnsBackward::kind>, AllowsBf16)
GANGLION_KERNEL(NormalizeChannelsBackward, SwitchesOn<&NormalizeChannelsBackward::kind>,
                WithChannelsLast<NormalizeColumnsBackward, &NormalizeChannelsBackward::channels>)

struct NormalizeRow {
  In<> input;
  PerColumn<> scale;
  PerColumn<> bias;
  Out<> normalized;
  Out<> inverse_deviation;
  Out<> output;
  float epsilon;
  int subtracts_mean;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const auto count = static_cast<float>(columns);
    const float mean = subtracts_mean != 0 ? team.sum(columns, [&](int i) { return input(row, i); }) / count : 0;
    const float squares = team.sum(columns, [&](int i) { return (input(row, i) - mean) * (input(row, i) - mean); });
    const float factor = 1 / sqrtf(squares / count + epsilon);
    team.each(columns, [&](int i) {
      const float value = (input(row, i) - mean) * factor;
      normalized(row, i) = value;
      output(row, i) = value * scale(0, i) + bias(0, i);
    });
    team.once([&] { inverse_deviation(row, 0) = factor; });
  }
};
GANGLION_KERNEL(NormalizeRow, AllowsBf16)

struct NormalizeRowBackward {
  In<> output_delta;
  In<> normalized;
  In<> inverse_deviation;
  PerColumn<> scale;
  Sum<> input_delta;
  int subtracts_mean;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const auto count = static_cast<float>(columns);
    const auto delta = [&](int i) { return output_delta(row, i) * scale(0, i); };
    const float mean = subtracts_mean != 0 ? team.sum(columns, delta) / count : 0;
    const float along = team.sum(columns, [&](int i) { return delta(i) * normalized(row, i); }) / count;
    team.each(columns, [&](int i) {
      input_delta.add(row, i, inverse_deviation(row, 0) * (delta(i) - mean - normalized(row, i) * along));
    });
  }
};
GANGLION_KERNEL(NormalizeRowBackward, AllowsBf16)

}  // namespace ganglion::kernels
