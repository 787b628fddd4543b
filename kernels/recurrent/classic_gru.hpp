// The GRU of Cho and others, whose reset gate acts before the candidate's product. A row of gates holds r, then z.
#pragma once

#include "kernels/layers/activation.hpp"

namespace ganglion::kernels {

struct ClassicGruGates {
  In<> input;
  In<> product;
  In<> hidden;
  Out<> gates;
  Out<> gated;  // r × hidden

  GANGLION_INLINE void operator()(Team team, int row, int cells) const {
    team.each(cells, [&](int j) {
      const float r = sigmoid(input(row, j) + product(row, j));
      gates(row, j) = r;
      gates(row, cells + j) = sigmoid(input(row, cells + j) + product(row, cells + j));
      gated(row, j) = r * hidden(row, j);
    });
  }
};
GANGLION_KERNEL(ClassicGruGates)

struct ClassicGruCell {
  In<> input;
  In<> product;
  In<> gates;
  InOut<> hidden;
  Out<> candidate;
  int by_sigmoid;  // else tanh

  GANGLION_INLINE void operator()(Team team, int row, int cells) const {
    team.each(cells, [&](int j) {
      const float sum = input(row, j) + product(row, j);
      const float n = by_sigmoid != 0 ? sigmoid(sum) : hyperbolic_tangent(sum);
      candidate(row, j) = n;
      hidden(row, j) = n + gates(row, cells + j) * (hidden(row, j) - n);
    });
  }
};
GANGLION_KERNEL(ClassicGruCell)

struct ClassicGruCellBackward {
  In<> gates;
  In<> candidate;
  In<> output_delta;
  In<> hidden_delta;
  In<> bypass_delta;
  Out<> whole_delta;  // of the hidden state after this time step
  Out<> candidate_delta;
  int by_sigmoid;

  GANGLION_INLINE void operator()(Team team, int row, int cells) const {
    team.each(cells, [&](int j) {
      const float n = candidate(row, j);
      const float delta = output_delta(row, j) + hidden_delta(row, j) + bypass_delta(row, j);
      whole_delta(row, j) = delta;
      candidate_delta(row, j) = delta * (1 - gates(row, cells + j)) * (by_sigmoid != 0 ? n * (1 - n) : 1 - n * n);
    });
  }
};
GANGLION_KERNEL(ClassicGruCellBackward)

struct ClassicGruGatesBackward {
  In<> gates;
  In<> candidate;
  In<> hidden_before;
  In<> whole_delta;
  In<> gated_delta;
  Out<> bypass_delta;  // what reaches the time step before without passing the gates' weights
  Out<> product_delta;

  GANGLION_INLINE void operator()(Team team, int row, int cells) const {
    team.each(cells, [&](int j) {
      const float r = gates(row, j);
      const float z = gates(row, cells + j);
      const float before = hidden_before(row, j);
      product_delta(row, j) = gated_delta(row, j) * before * r * (1 - r);
      product_delta(row, cells + j) = whole_delta(row, j) * (before - candidate(row, j)) * z * (1 - z);
      bypass_delta(row, j) = whole_delta(row, j) * z + gated_delta(row, j) * r;
    });
  }
};
GANGLION_KERNEL(ClassicGruGatesBackward)

}  // namespace ganglion::kernels
