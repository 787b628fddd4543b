// sin(product + bias), and its gradients.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

struct Siren {
  In<> product;
  PerColumn<> bias;
  Out<> output;

  GANGLION_INLINE void operator()(int row, int column) const {
    output(row, column) = sinf(product(row, column) + bias(0, column));
  }
};
GANGLION_KERNEL(Siren)

struct SirenBackward {
  In<> product;
  PerColumn<> bias;
  In<> output_delta;
  Out<> product_delta;

  GANGLION_INLINE void operator()(int row, int column) const {
    product_delta(row, column) = output_delta(row, column) * cosf(product(row, column) + bias(0, column));
  }
};
GANGLION_KERNEL(SirenBackward)

// It is launched with a row for each unit, whose team sums over the batch.
struct SirenBiasBackward {
  Table<> product_delta;
  Sum<> bias_delta;
  int units;

  GANGLION_INLINE void operator()(Team team, int unit, int rows) const {
    const float total = team.sum(rows, [&](int row) { return product_delta[row * units + unit]; });
    team.once([&] { bias_delta.add(unit, 0, total); });
  }
};
GANGLION_KERNEL(SirenBiasBackward)

}  // namespace ganglion::kernels
