#include "exchange/to_onnx/selection.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "base/error.hpp"
#include "exchange/to_onnx/equations.hpp"
#include "nodes/equations/needed_terms.hpp"

namespace ganglion::exchange {
namespace {

bool can_be_written(const Model& model, BlockId id) {
  const auto& system = model.nodes[model.owner_of(id)].equations;
  return system ? equations::result_at(*system, model.blocks[id].address).has_value()
                : exporter_for(node_of(model, id), model.blocks[id]) != nullptr;
}

std::set<BlockId> search(const Model& model, const std::vector<Answer>& outputs, bool follows_signals) {
  std::set<BlockId> found;
  std::vector<BlockId> open;
  open.reserve(outputs.size());
  for (const Answer& output : outputs) open.push_back(output.block);
  while (!open.empty()) {
    const BlockId id = open.back();
    open.pop_back();
    const Node& node = node_of(model, id);
    if (!found.insert(id).second || is_stored(model.blocks[id]) || !can_be_written(model, id)) continue;
    const std::vector<std::optional<BlockId>> inputs = inputs_of(model, node);
    const bool has_equations = model.nodes[model.owner_of(id)].equations != nullptr;
    const std::vector<bool> is_needed = has_equations ? inputs_of_result(model, id) : std::vector(inputs.size(), true);
    for (std::size_t port = 0; port < inputs.size(); ++port) {
      const bool is_signal =
          has_equations ? node.input_names[port] == "reset" : node.type->port_kind(port) == PortKind::signal;
      if (inputs[port] && is_needed[port] && (follows_signals || !is_signal)) open.push_back(*inputs[port]);
    }
  }
  return found;
}

// An If around every output only decides whether there is an answer. Any other would hold earlier values.
void require_steady_run(const Model& model, NodeId id, const std::vector<Answer>& outputs) {
  const Node& node = model.graph.nodes[id];
  for (const char* task : {"forward", "give", "take"}) {
    if (node.tasks_off.contains(task))
      refuse("'{}' cannot be exported: its task '{}' is switched off", node.address, task);
  }
  for (const NodeId unit : ifs_around(model, id)) {
    for (const Answer& output : outputs) {
      if (std::ranges::count(ifs_around(model, model.owner_of(output.block)), unit) > 0) continue;
      refuse("'{}' cannot be exported: the If '{}' may skip it, and does not hold the output '{}'", node.address,
             model.graph.nodes[unit].address, model.blocks[output.block].address);
    }
  }
}

}  // namespace

const Exporter* exporter_for(const Node& node, const Block& block) {
  static const Exporters all = [] {
    Exporters merged;
    for (const auto group : {layer_exporters, attention_exporters, recurrent_exporters, maths_exporters,
                             memory_exporters, agent_exporters})
      std::ranges::move(group(), std::back_inserter(merged));
    return merged;
  }();
  const auto found = std::ranges::find(all, node.type->name, &Exporter::type);
  if (found == all.end() || !block.can_be_wired()) return nullptr;
  return found->block.empty() || block.address.ends_with("." + found->block) ? &*found : nullptr;
}

std::vector<Answer> Outputs::all() const {
  std::vector<Answer> answers = results;
  answers.insert(answers.end(), probabilities.begin(), probabilities.end());
  return answers;
}

Outputs choose_outputs(const Model& model, const std::vector<std::string>& named) {
  Outputs outputs;
  const auto add = [&](BlockId block) {
    if (std::ranges::count(outputs.results, block, &Answer::block) == 0)
      outputs.results.push_back(answer_at(model, block));
  };
  for (const std::string& address : named) add(model.block_at(address));
  for (const BlockId block : named.empty() ? actions_of(model) : std::vector<BlockId>{}) add(block);
  for (const BlockId block : outputs.results.empty() ? predictions_of(model) : std::vector<BlockId>{}) {
    const Answer answer = answer_at(model, block);
    const Node& loss = node_of(model, block);
    const std::string& kind = find_named(loss.type->properties, "kind")->choices.at(loss.properties.integer("kind"));
    add(answer.is_standardized ? block : *wired_block(model, loss, 0));
    if (!answer.is_standardized && kind.ends_with("_cross_entropy")) outputs.probabilities.push_back(answer);
  }
  for (const BlockId block : outputs.results.empty() ? results_of(model) : std::vector<BlockId>{}) add(block);
  if (outputs.results.empty())
    refuse("the project has no Loss and no node 'result'; name the model's output, on the command line with --print");
  return outputs;
}

std::vector<std::optional<BlockId>> inputs_of(const Model& model, const Node& node) {
  std::vector<std::optional<BlockId>> inputs(node.inputs.size());
  for (std::size_t port = 0; port < inputs.size(); ++port) {
    const PortKind kind = node.type->port_kind(port);
    const bool resets_nothing =
        kind == PortKind::signal && node.properties.has("stateful") && !lasts_between_steps(model, node);
    const bool only_scores = kind == PortKind::target || (node.type->name == "Loss" && port > 0);
    if (kind != PortKind::shape && !only_scores && !resets_nothing && !acts_without(model, node, port))
      inputs[port] = wired_block(model, node, port);
  }
  return inputs;
}

std::vector<BlockId> blocks_leading_to(const Model& model, const std::vector<Answer>& outputs) {
  const std::set<BlockId> found = search(model, outputs, true);
  std::vector<std::string> obstacles;
  for (const BlockId id : found) {
    const Block& block = model.blocks[id];
    if (is_stored(block) || is_input(model, id)) continue;
    const Node& node = node_of(model, id);
    require_steady_run(model, model.owner_of(id), outputs);
    if (!can_be_written(model, id)) obstacles.push_back(fmt::format("'{}' of the {}", block.address, node.type->name));
  }
  if (!obstacles.empty())
    refuse("ONNX has no counterpart of {}; name an earlier block as the output, on the command line with --print",
           fmt::join(obstacles, ", "));

  // A node's blocks are made after those that it reads, but for a Delay's.
  std::vector<BlockId> ordered(found.begin(), found.end());
  const std::set<BlockId> without_signals = search(model, outputs, false);
  std::stable_partition(ordered.begin(), ordered.end(), [&](BlockId id) {
    return is_input(model, id) && model.blocks[id].address.ends_with(".observation");
  });
  std::stable_partition(ordered.begin(), ordered.end(),
                        [&](BlockId id) { return is_input(model, id) && without_signals.contains(id); });
  return ordered;
}

}  // namespace ganglion::exchange
