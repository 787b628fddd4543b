// The part of a model that an export holds.
#pragma once

#include "exchange/answer.hpp"
#include "exchange/to_onnx/writer.hpp"

namespace ganglion::exchange {

// Null if ONNX has no counterpart of the block.
const Exporter* exporter_for(const Node& node, const Block& block);

struct Outputs {
  std::vector<Answer> results;
  std::vector<Answer> probabilities;  // of the losses that read logits

  std::vector<Answer> all() const;
};

// Those named, or else the action for each world, or else one for each loss, or else the nodes `result`.
Outputs choose_outputs(const Model& model, const std::vector<std::string>& named);

// Empty where the port is not wired, or changes nothing in the node's output.
std::vector<std::optional<BlockId>> inputs_of(const Model& model, const Node& node);

// In the order in which they are computed, but with the inputs that only signals need after the others. Throws an
// InputError that names what stands in the way.
std::vector<BlockId> blocks_leading_to(const Model& model, const std::vector<Answer>& outputs);

}  // namespace ganglion::exchange
