// A row holds r, z and n. `gates` keeps them, and then the recurrent part of n.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

struct GruCell {
  In<> input;
  In<> product;
  InOut<> hidden;
  Out<> gates;

  GANGLION_INLINE void operator()(Team team, int row, int cells) const {
    team.each(cells, [&](int j) {
      const float r = sigmoid(input(row, j) + product(row, j));
      const float z = sigmoid(input(row, cells + j) + product(row, cells + j));
      const float recurrent = product(row, 2 * cells + j);
      const float n = hyperbolic_tangent(input(row, 2 * cells + j) + r * recurrent);
      hidden(row, j) = n + z * (hidden(row, j) - n);
      gates(row, j) = r;
      gates(row, cells + j) = z;
      gates(row, 2 * cells + j) = n;
      gates(row, 3 * cells + j) = recurrent;
    });
  }
};
GANGLION_KERNEL(GruCell)

struct GruCellBackward {
  In<> gates;
  In<> hidden_before;
  In<> output_delta;
  In<> hidden_delta;
  InOut<> bypass_delta;  // what reaches the time step before without passing the weights
  Out<> input_delta;
  Out<> product_delta;

  GANGLION_INLINE void operator()(Team team, int row, int cells) const {
    team.each(cells, [&](int j) {
      const float r = gates(row, j);
      const float z = gates(row, cells + j);
      const float n = gates(row, 2 * cells + j);
      const float delta = output_delta(row, j) + hidden_delta(row, j) + bypass_delta(row, j);
      const float n_delta = delta * (1 - z) * (1 - n * n);
      input_delta(row, j) = product_delta(row, j) = n_delta * gates(row, 3 * cells + j) * r * (1 - r);
      input_delta(row, cells + j) = product_delta(row, cells + j) = delta * (hidden_before(row, j) - n) * z * (1 - z);
      input_delta(row, 2 * cells + j) = n_delta;
      product_delta(row, 2 * cells + j) = n_delta * r;
      bypass_delta(row, j) = delta * z;
    });
  }
};
GANGLION_KERNEL(GruCellBackward)

}  // namespace ganglion::kernels
