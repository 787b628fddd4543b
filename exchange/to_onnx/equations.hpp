// Exports a node that is written as equations: its batch, its state and its loop over time.
#pragma once

#include <map>

#include "exchange/to_onnx/writer.hpp"

namespace ganglion::exchange {

struct ExportedResult {
  std::string tensor;
  bool has_rows;
};

// The ports that this block of such a node is computed from.
std::vector<bool> inputs_of_result(const Model& model, BlockId block);

// Writes all the blocks at once, since they share their work. `with_rows` tells the inputs whose first axis is free.
std::map<BlockId, ExportedResult> add_equations(const Exported& it, const std::vector<BlockId>& blocks,
                                                const std::vector<bool>& with_rows);

}  // namespace ganglion::exchange
