// An agent's way from an observation to an action, as in evaluation: it does not explore.
#include <cmath>

#include "exchange/dependencies.hpp"
#include "exchange/to_onnx/writer.hpp"
#include "kernels/agents/moments.hpp"
#include "nodes/agents/world_inputs.hpp"

namespace ganglion::exchange {
namespace {

using It = const Exported&;

std::string best_action(It it) {
  std::string scores = it.as_rows(0);
  if (!it.inputs[1].empty()) {
    scores = add_formula(it.writer, "where(legal, x, never)",
                         {{"legal", it.inputs[1]}, {"x", scores}, {"never", it.writer.number(-INFINITY)}});
  }
  return it.writer.cast(it.writer.add("ArgMax", {scores}, {{"axis", std::int64_t{-1}}}), onnx::Kind::real);
}

std::string likeliest_action(It it) {
  if (it.node.inputs[4]) refuse("it scores given samples, and chooses no action");
  if (it.block.range) return best_action(it);
  if (it.inputs[2].empty()) return it.inputs[0];
  return add_formula(it.writer,
                     "clamp(where(high - low < 3e38, (low + high) / 2 + x * (high - low) / 2, x), low, high)",
                     {{"x", it.inputs[0]}, {"low", it.inputs[2]}, {"high", it.inputs[3]}});
}

std::string scaled_observation(It it) {
  GraphWriter& writer = it.writer;
  if (it.block.shape != it.input_shapes[0]) {
    std::vector<float> indices(it.block.shape[1]);
    for (std::size_t i = 0; i < indices.size(); ++i) indices[i] = static_cast<float>(i);
    return add_function(writer,
                        "==", {it.inputs[0], writer.store(it.node.address + ".indices", {it.block.shape[1]}, indices)});
  }
  if (!it.properties().boolean("normalize")) return it.inputs[0];
  return add_formula(writer, "clamp((x - mean) / sqrt(variance + least), -limit, limit)",
                     {{"x", it.inputs[0]},
                      {"mean", it.weight("mean", sample_of(it.block.shape))},
                      {"variance", it.weight("variance", sample_of(it.block.shape))},
                      {"least", writer.number(kernels::least_variance)},
                      {"limit", writer.number(it.properties().number("limit"))}});
}

}  // namespace

Exporters agent_exporters() {
  return {
      {"Policy", likeliest_action, "action"}, {"ChooseAction", best_action}, {"ObservationNorm", scaled_observation}};
}

std::vector<BlockId> actions_of(const Model& model) {
  std::vector<BlockId> actions;
  for (const NodeId id : model.running_order()) {
    if (!model.graph.nodes[id].type->traits.is_world) continue;
    std::optional<BlockId> action = wired_block(model, model.graph.nodes[id], 0);
    if (action && node_of(model, *action).type->name == "Delay")
      action = wired_block(model, node_of(model, *action), 0);
    // A world that only supplies data has no agent.
    if (action && !is_input(model, *action) && !is_stored(model.blocks[*action])) actions.push_back(*action);
  }
  return actions;
}

bool acts_without(const Model& model, const Node& node, std::size_t port) {
  const bool is_policy = node.type->name == "Policy";
  if ((!is_policy && node.type->name != "ChooseAction") || port == 0 || !node.inputs[port]) return false;
  const bool is_discrete = !is_policy || model.find_block(node.address + ".action")->range;
  return port == 1 ? !is_discrete || nodes::fixed_value(model, *wired_block(model, node, port)) == 1 : is_discrete;
}

}  // namespace ganglion::exchange
