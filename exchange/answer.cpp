#include "exchange/answer.hpp"

#include <numeric>

#include "base/error.hpp"

namespace ganglion::exchange {
namespace {

bool is_targets(const Model& model, BlockId id) {
  const Node& node = node_of(model, id);
  return node.type->name == "Dataset" && model.blocks[id].address == node.address + ".targets";
}

bool standardizes_targets(const Model& model, const std::string& dataset) {
  return model.find_block(dataset + ".target_mean") != nullptr;
}

std::int64_t channels_of(const Shape& shape) { return shape.size() >= 4 ? shape[1] : shape.back(); }

// Follows a loss's target back through the nodes that only pass values on. It leaves the answer alone at any other.
void trace_targets(const Model& model, BlockId id, Answer& answer) {
  const Node& node = node_of(model, id);
  const Block& block = model.blocks[id];
  if (is_targets(model, id)) {
    answer.dataset = node.address;
    answer.places.resize(block.size() / block.shape[0]);
    return std::iota(answer.places.begin(), answer.places.end(), 0);
  }
  const bool takes_a_part = node.type->name == "Slice" || node.type->name == "Fork";
  if (!takes_a_part && node.type->name != "Reshape" && node.type->name != "StopGradient") return;
  const BlockId input = *wired_block(model, node, 0);
  trace_targets(model, input, answer);
  if (!takes_a_part) return;

  const Shape& whole = model.blocks[input].shape;
  const std::int64_t pixels = whole.size() >= 4 ? element_count({whole.begin() + 2, whole.end()}) : 1;
  const std::int64_t first = first_channel(node, block, channels_of(whole));
  std::vector<std::int64_t> kept;
  for (std::int64_t index = 0; index < std::ssize(answer.places); ++index) {
    const std::int64_t channel = index / pixels % channels_of(whole);
    if (channel >= first && channel < first + channels_of(block.shape)) kept.push_back(answer.places[index]);
  }
  answer.places = std::move(kept);
}

void refuse_changed_standardized_targets(const Model& model, const Node& loss, BlockId target) {
  for (const BlockId input : dependencies_of(model, std::vector{target}).inputs) {
    const std::string& dataset = node_of(model, input).address;
    if (!is_targets(model, input) || !standardizes_targets(model, dataset)) continue;
    refuse(
        "the prediction of '{}' cannot be scaled back, since its target is computed from the standardized targets of "
        "'{}'; --print {} gives it as it is",
        loss.address, dataset, model.blocks[*wired_block(model, loss, 0)].address);
  }
}

}  // namespace

Answer answer_at(const Model& model, BlockId block) {
  Answer answer{.block = block};
  const std::optional<PredictionAndTarget>& predicts = model.nodes[owner_of(model, block)].predicts;
  if (!predicts || predicts->prediction.id() != block) return answer;
  answer.predicts = predicts;
  if (predicts->picks_a_class || predicts->target.size() != predicts->prediction.size()) return answer;
  trace_targets(model, predicts->target.id(), answer);
  if (answer.dataset.empty()) refuse_changed_standardized_targets(model, node_of(model, block), predicts->target.id());
  answer.is_standardized = standardizes_targets(model, answer.dataset);
  return answer;
}

std::vector<BlockId> predictions_of(const Model& model) {
  std::vector<BlockId> predictions;
  for (const NodeId id : model.running_order()) {
    if (model.nodes[id].predicts) predictions.push_back(model.nodes[id].predicts->prediction.id());
  }
  return predictions;
}

std::vector<BlockId> results_of(const Model& model) {
  std::string stem = "result";
  for (const Block& block : model.blocks) {
    if (model.block_ids.contains(stem + ".output")) break;
    if (block.address.ends_with("/result.output")) stem = block.address.substr(0, block.address.find('.'));
  }
  std::vector<BlockId> results;
  for (std::string address = stem + ".output"; model.block_ids.contains(address);
       address = fmt::format("{}_{}.output", stem, results.size() + 1))
    results.push_back(model.block_ids.at(address));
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
  const Shape& shape = simulation.model().find_block(answer.dataset + ".targets")->shape;
  const std::int64_t pixels = shape.size() == 4 ? shape[2] * shape[3] : 1;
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
