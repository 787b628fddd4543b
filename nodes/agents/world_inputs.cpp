#include "nodes/agents/world_inputs.hpp"

#include <algorithm>

#include "nodes/signals/signal_inputs.hpp"

namespace ganglion::nodes {

std::optional<float> fixed_value(const Model& model, BlockId block) {
  const Block& given = model.blocks[block];
  // Other constants, such as a Slider's, change while the simulation runs.
  if (given.role != Role::constant || given.table || !model.graph.nodes[model.owner_of(block)].type->traits.is_source)
    return std::nullopt;
  if (!given.initial) return 0.0F;
  const std::shared_ptr<const Array> array = given.initial();
  const std::span<const float> values = array->values<float>();
  const bool is_uniform = std::ranges::all_of(values, [&](float value) { return value == values[0]; });
  return is_uniform ? std::optional(values[0]) : std::nullopt;
}

BlockRef legal_input(NodeBuilder& builder, int port, const BlockRef& scores) {
  BlockRef legal = builder.gradientless_input(port);
  if (!legal) return {};
  const bool allows_all = fixed_value(builder.model(), legal.id()) == 1;
  if (legal.columns() != scores.columns() || (!allows_all && legal.size() != scores.size())) {
    builder.refuse_input(port, fmt::format("'legal' has the shape {}, and needs a value for each of {}",
                                           shape_text(legal.shape()), shape_text(scores.shape())));
  }
  return allows_all ? BlockRef{} : legal;
}

BlockRef rare_signal(NodeBuilder& builder, int port, int rows) {
  const BlockRef signal = row_values(builder, port, rows);
  return signal && fixed_value(builder.model(), signal.id()) != 0 ? signal : BlockRef{};
}

Port legal_port() { return {"legal", "for each action, whether it is allowed; by default all are", true}; }

Port opponent_port() {
  return {"opponent", "raised where the next observation is the other player's, whose gain is a loss", true};
}

}  // namespace ganglion::nodes
