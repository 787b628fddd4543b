#pragma once

#include "kernels/core/grid.hpp"
#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// The stored variance is the unbiased one, which a single value does not have.
struct BatchStatistics {
  In<> sum;
  In<> squared_deviations;
  Out<> centre;
  Out<> inverse_deviation;
  InOut<> mean;
  InOut<> variance;
  float count;
  float momentum;
  float epsilon;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float squares = squared_deviations(row, column);
    centre(row, column) = sum(row, column) / count;
    inverse_deviation(row, column) = 1 / sqrtf(squares / count + epsilon);
    mean(row, column) += momentum * (sum(row, column) / count - mean(row, column));
    variance(row, column) += count > 1 ? momentum * (squares / (count - 1) - variance(row, column)) : 0;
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

struct NormalizeChannels {
  In<> input;
  Table<> centre;
  Table<> inverse_deviation;
  Table<> scale;
  Table<> bias;
  Out<> normalized;
  Out<> output;
  int inner;

  GANGLION_INLINE Grid grid() const { return {1, inner}; }

  GANGLION_INLINE auto along(int row) const {
    return [=, this](int column, int channel, int /*y*/, int /*x*/) {
      const float value = (input(row, column) - centre[channel]) * inverse_deviation[channel];
      normalized(row, column) = value;
      output(row, column) = value * scale[channel] + bias[channel];
    };
  }

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }
};
GANGLION_KERNEL(NormalizeChannels)

struct NormalizeChannelsBackward {
  In<> output_delta;
  In<> normalized;
  Table<> inverse_deviation;
  Table<> scale;
  Table<> delta_sum;
  Table<> product_sum;
  Sum<> input_delta;
  int inner;
  float share;  // of each value in its channel's statistics

  GANGLION_INLINE Grid grid() const { return {1, inner}; }

  GANGLION_INLINE auto along(int row) const {
    return [=, this](int column, int channel, int /*y*/, int /*x*/) {
      const float common = share * (delta_sum[channel] + normalized(row, column) * product_sum[channel]);
      input_delta.add(row, column, scale[channel] * inverse_deviation[channel] * (output_delta(row, column) - common));
    };
  }

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }
};
GANGLION_KERNEL(NormalizeChannelsBackward)

struct NormalizeRow {
  In<> input;
  PerColumn<> scale;
  PerColumn<> bias;
  Out<> normalized;
  Out<> inverse_deviation;
  Out<> output;
  float epsilon;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const auto count = static_cast<float>(columns);
    const float mean = team.sum(columns, [&](int i) { return input(row, i); }) / count;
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
GANGLION_KERNEL(NormalizeRow)

struct NormalizeRowBackward {
  In<> output_delta;
  In<> normalized;
  In<> inverse_deviation;
  PerColumn<> scale;
  Sum<> input_delta;

  GANGLION_INLINE void operator()(Team team, int row, int columns) const {
    const auto count = static_cast<float>(columns);
    const auto delta = [&](int i) { return output_delta(row, i) * scale(0, i); };
    const float mean = team.sum(columns, delta) / count;
    const float along = team.sum(columns, [&](int i) { return delta(i) * normalized(row, i); }) / count;
    team.each(columns, [&](int i) {
      input_delta.add(row, i, inverse_deviation(row, 0) * (delta(i) - mean - normalized(row, i) * along));
    });
  }
};
GANGLION_KERNEL(NormalizeRowBackward)

}  // namespace ganglion::kernels
