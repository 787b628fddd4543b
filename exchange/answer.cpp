#include "exchange/answer.hpp"

#include <numeric>

#include "base/error.hpp"

namespace ganglion::exchange {
namespace {

bool is_targets(const Model& model, BlockId id) {
  const Node& node = node_of(model, id);
  return node.type->traits.takes_queries && model.blocks[id].address == node.address + ".targets";
}

bool standardizes_targets(const Model& model, const std::string& dataset) {
  return model.find_block(dataset + ".target_mean") != nullptr;
}

// The values of one channel in a row.
int pixels_of(const BlockRef& block) { return block.columns() / block.length(block.channel_axis()); }

// Follows a loss's target back through the nodes that only pass values on. It leaves the answer alone at any other.
void trace_targets(const Model& model, BlockId id, Answer& answer) {
  const Node& node = node_of(model, id);
  const Block& block = model.blocks[id];
  if (is_targets(model, id)) {
    answer.dataset = node.address;
    answer.places.resize(block.size() / block.shape[0]);
    return std::iota(answer.places.begin(), answer.places.end(), 0);
  }
  if (node.type->traits.values != ValueFlow::copied) return;
  const BlockId input = *wired_block(model, node, 0);
  trace_targets(model, input, answer);
  const std::map<BlockId, int>& first_channels = model.nodes[model.owner_of(id)].results.first_channels;
  if (!first_channels.contains(id)) return;

  const BlockRef whole = model.ref(input);
  const int first = first_channels.at(id);
  const int axis = whole.channel_axis();
  std::vector<std::int64_t> kept;
  for (std::int64_t index = 0; index < std::ssize(answer.places); ++index) {
    const std::int64_t channel = index / pixels_of(whole) % whole.length(axis);
    if (channel >= first && channel < first + block.shape[axis]) kept.push_back(answer.places[index]);
  }
  answer.places = std::move(kept);
}

void refuse_changed_standardized_targets(const Model& model, const Node& loss, BlockId target) {
  for (const BlockId input : dependencies_of(model, std::vector{target}).inputs) {
    const std::string& dataset = node_of(model, input).address;
    if (!is_targets(model, input) || !standardizes_targets(model, dataset)) continue;
    refuse(
        "the prediction of '{}' cannot be scaled back, since its target is computed from the standardized targets of "
        "'{}'; on the command line, --print {} gives it as it is",
        loss.address, dataset, model.blocks[*wired_block(model, loss, 0)].address);
  }
}

}  // namespace

Answer answer_at(const Model& model, BlockId block) {
  Answer answer{.block = block};
  const std::optional<PredictionAndTarget>& predicts = model.nodes[model.owner_of(block)].measures.predicts;
  if (!predicts || predicts->prediction.id() != block) return answer;
  answer.predicts = predicts;
  if (predicts->picks_a_class || predicts->target.size() != predicts->prediction.size()) return answer;
  const BlockId target = *wired_block(model, node_of(model, block), 1);
  trace_targets(model, target, answer);
  if (answer.dataset.empty()) refuse_changed_standardized_targets(model, node_of(model, block), target);
  answer.is_standardized = standardizes_targets(model, answer.dataset);
  return answer;
}

std::vector<BlockId> predictions_of(const Model& model) {
  std::vector<BlockId> predictions;
  for (const NodeId id : model.running_order()) {
    if (model.nodes[id].measures.predicts) predictions.push_back(model.nodes[id].measures.predicts->prediction.id());
  }
  return predictions;
}

std::vector<BlockId> results_of(const Model& model) {
  const auto output_of = [&](const std::string& address) -> std::optional<BlockId> {
    const auto node = model.graph.by_address.find(address);
    if (node == model.graph.by_address.end()) return std::nullopt;
    const std::string first = model.graph.nodes[node->second].first_block();
    if (first.empty()) return std::nullopt;
    // A group's output is a block of one of its nodes.
    if (model.graph.nodes[node->second].is(Nesting::group)) return model.block_at(address + "." + first);
    const auto block = model.block_ids.find(address + "." + first);
    return block != model.block_ids.end() ? std::optional(block->second) : std::nullopt;
  };
  std::string stem = "result";
  for (const NodeId id : model.running_order()) {
    const std::string& address = model.graph.nodes[id].address;
    if (!output_of(stem) && address.ends_with("/result")) stem = address;
  }
  std::vector<BlockId> results;
  for (std::optional<BlockId> block = output_of(stem); block;
       block = output_of(fmt::format("{}_{}", stem, results.size() + 1)))
    results.push_back(*block);
  return results;
}

Dependencies dependencies_of(const Model& model, const std::vector<Answer>& answers) {
  std::vector<BlockId> blocks;
  for (const Answer& answer : answers) {
    blocks.push_back(answer.block);
    if (!answer.is_standardized) continue;
    for (const char* name : {".target_mean", ".target_deviation"})
      blocks.push_back(model.block_at(answer.dataset + name));
  }
  return dependencies_of(model, blocks);
}

TargetScaling scaling_of(const Answer& answer, Simulation& simulation) {
  const Array mean = simulation.read(answer.dataset + ".target_mean");
  const Array deviation = simulation.read(answer.dataset + ".target_deviation");
  const BlockRef targets = simulation.model().ref(simulation.model().block_at(answer.dataset + ".targets"));
  // Other samples are standardized along their last axis.
  const int pixels = targets.rank() == 4 ? pixels_of(targets) : 1;
  const std::string finer = answer.dataset + ".target_mean_remainder";
  const Array remainder = simulation.model().block_ids.contains(finer) ? simulation.read(finer) : Array{};
  TargetScaling scaling;
  for (const std::int64_t place : answer.places) {
    const std::int64_t entry = place / pixels % mean.shape[0];
    scaling.mean.push_back(mean.values<float>()[entry]);
    scaling.deviation.push_back(deviation.values<float>()[entry]);
    if (!remainder.bytes.empty()) scaling.remainder.push_back(remainder.values<float>()[entry]);
  }
  return scaling;
}

}  // namespace ganglion::exchange
