// An LSTM, GRU or RNN that starts from a given state, as a node of equations.
#pragma once

#include "exchange/from_onnx/operation.hpp"

namespace ganglion::exchange {

struct StartedCell {
  Source input;
  Source first_hidden;  // each without a name if it is zero
  Source first_state;
  std::int64_t cells;
  std::int64_t gates;
  std::vector<std::string> curves;
  bool has_peepholes;
};

// Returns the node's name. Its outputs are the sequences `h` and, for an LSTM, `c`. The caller gives it its weights:
// `input_weights`, `recurrent_weights`, `input_bias`, `recurrent_bias` and `peephole_weights`, laid out as in ONNX.
std::string add_cell_equations(const Operation& operation, const StartedCell& cell);

}  // namespace ganglion::exchange
