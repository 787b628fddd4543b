#include "exchange/learning.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace ganglion::exchange {
namespace {

Source with_classes_last(Blueprint& blueprint, const Source& source) {
  const Shape& sample = source.sample;
  if (sample.size() != 3 || sample[1] * sample[2] == 1) return source;
  const Source planes = blueprint.reshaped(source, {sample[0], sample[1] * sample[2]});
  return {blueprint.add("pixels", "Transpose", {planes.name}, {{"axes", Shape{1, 0}}}), {planes.sample[1], sample[0]}};
}

bool is_uniform(const Array& weights) {
  const std::span<const float> values = weights.values<float>();
  return std::ranges::count(values, values[0]) == std::ssize(values);
}

// An output layer that holds nothing but the table of an Embedding.
bool tie_to_embedding(Blueprint& blueprint, const std::string& layer, const std::string& owner) {
  Blueprint::Part& part = blueprint.part(layer);
  if (part.type != "Dense" || part.settings.find("activation") != nullptr ||
      blueprint.part(owner).type != "Embedding" || blueprint.weights_of(owner) != blueprint.weights_of(layer))
    return false;
  part.type = "MatMul";
  part.inputs.push_back(owner + ".weights");
  part.settings = yaml::Value::map(true);
  blueprint.set(layer, {"transpose", "true"});
  blueprint.weights_of(layer).clear();
  return true;
}

}  // namespace

Source add_loss_input(Blueprint& blueprint, const std::string& kind) {
  const Source result = blueprint.results()[blueprint.learned_result];
  std::vector<Blueprint::Part> moves;
  std::string last = result.name;
  while (blueprint.settings_of(last, "Reshape") != nullptr || blueprint.settings_of(last, "Transpose") != nullptr)
    last = moves.emplace_back(blueprint.part(last)).inputs[0];

  const yaml::Value* settings = blueprint.settings_of(last, "Activation");
  const std::string activation = settings != nullptr ? settings->find("activation")->text : "";
  if (activation.ends_with("softmax") && kind == "softmax_cross_entropy")
    return {blueprint.part(last).inputs[0], blueprint.part(last).sample};
  if (activation == "softmax" && kind == "cross_entropy") return {last, blueprint.part(last).sample};
  if (activation != "sigmoid" || kind != "sigmoid_cross_entropy")
    return takes_classes(kind) ? with_classes_last(blueprint, result) : result;

  std::string logits = blueprint.part(last).inputs[0];
  for (auto move = moves.rbegin(); move != moves.rend(); ++move) {
    logits = blueprint.add("logits", move->type, {logits});
    blueprint.part(logits).settings = move->settings;
  }
  return {logits, result.sample};
}

void tie_equal_weights(Blueprint& blueprint) {
  std::map<std::uint64_t, std::string> owners;
  for (const Blueprint::Part& part : blueprint.needed_parts()) {
    std::map<std::string, Array>& own = blueprint.weights_of(part.name);
    const auto matrix = std::ranges::find_if(own, [](const auto& block) { return block.first.ends_with("weights"); });
    if (matrix == own.end() || is_uniform(matrix->second)) continue;
    const auto [owner, is_first] = owners.try_emplace(stable_hash(as_text(matrix->second.bytes)), part.name);
    if (is_first) continue;

    if (tie_to_embedding(blueprint, part.name, owner->second)) continue;
    const bool can_share = (part.type == "Dense" || part.type == "Convolution") &&
                           blueprint.part(owner->second).type == part.type &&
                           blueprint.weights_of(owner->second) == own;
    blueprint.warn(fmt::format("'{}' has the same weights as '{}', {}", part.name, owner->second,
                               can_share ? "so it shares them" : "but further training changes each copy on its own"));
    if (!can_share) continue;
    blueprint.set(part.name, {"share", owner->second});
    own.clear();
  }
}

void warn_of_learning_constants(Blueprint& blueprint) {
  std::vector<std::string> names;
  for (const Blueprint::Part& part : blueprint.needed_parts()) {
    if (part.type == "Parameter" && part.settings.find("tasks") == nullptr) names.push_back(part.name);
  }
  if (!names.empty())
    blueprint.warn(
        fmt::format("ONNX does not mark what is fixed, so the stored values of {} learn too; `tasks: {{update: "
                    "false}}` freezes one",
                    list_text(names)));
}

}  // namespace ganglion::exchange
