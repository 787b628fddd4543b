// ONNX does not say which axis is the batch, so each likely one is tried.
#include <algorithm>

#include "base/text.hpp"
#include "exchange/from_onnx/attention_fusion.hpp"
#include "exchange/from_onnx/idioms.hpp"
#include "exchange/from_onnx/state.hpp"
#include "exchange/from_onnx/translation.hpp"
#include "exchange/importers.hpp"

namespace ganglion::exchange {
namespace {

constexpr int oldest_opset = 7;

// A free batch is tried at two sizes that no layer is likely to have. A model that computes with the size of its
// batch gives two different projects.
constexpr std::int64_t first_trial_batch = 61;
constexpr std::int64_t second_trial_batch = 67;

struct Candidate {
  BatchGuess guess;
  bool is_free;
  std::string warning;
};

std::vector<Candidate> candidates_for(const onnx::Port& input) {
  const Shape shape = input.has_shape ? input.shape : Shape{onnx::free_size};
  const Candidate whole{{no_batch_axis, 1}, false, "the model has no batch, so its whole input is one sample"};
  if (shape.empty()) return {whole};
  const auto at = [&](int axis) {
    const bool is_free = shape[axis] == onnx::free_size;
    return Candidate{
        {axis, is_free ? first_trial_batch : shape[axis]},
        is_free,
        axis == 0 ? "" : "the model's batch is its input's second axis; the project's data and results have it first"};
  };
  std::vector<Candidate> candidates{at(0)};
  if (shape[0] != onnx::free_size) candidates.push_back(whole);
  // Sequences often have time first.
  if (shape.size() == 2 || shape.size() == 3) {
    const bool is_likely = shape[1] == onnx::free_size || shape[1] == 1;
    const bool is_named = folded(input.size_names[1]).find("batch") != std::string::npos;
    candidates.insert(is_named ? candidates.begin() : is_likely ? candidates.begin() + 1 : candidates.end(), at(1));
  }
  if (shape[0] == onnx::free_size)
    candidates.push_back(
        {{0, 1}, false, "the model does not keep the rows of a batch apart, so each row is run as a batch of one"});
  return candidates;
}

Blueprint translate(const onnx::Model& model, const std::vector<InputShape>& shapes) {
  if (model.graph.outputs.empty()) refuse("it has no output");
  const std::vector<const onnx::Node*> nodes = needed_nodes(model.graph);
  const auto is_classical = [](const onnx::Node* node) { return node->type.starts_with("ai.onnx.ml."); };
  if (model.opset < oldest_opset && (nodes.empty() || !std::ranges::all_of(nodes, is_classical)))
    refuse("it has opset {}, and Ganglion reads those from {} on; ONNX's version converter can raise it", model.opset,
           oldest_opset);
  if (model.graph.inputs.empty()) refuse("it has no input");
  std::vector<std::string> inputs;
  std::ranges::transform(model.graph.inputs, std::back_inserter(inputs), &onnx::Port::name);
  const SampleShapes samples = shapes_by_input(shapes, inputs);

  // The attempt that got furthest has the most telling cause.
  std::optional<std::pair<std::size_t, std::string>> failure;
  for (const auto& [guess, is_free, warning] : candidates_for(model.graph.inputs[0])) {
    Translation translation(model, guess, samples);
    try {
      if (guess.size < 1) refuse("its input is empty");
      Blueprint blueprint = translation.run(nodes);
      if (is_free && !blueprint.equals(Translation(model, {guess.axis, second_trial_batch}, samples).run(nodes)))
        refuse("it computes with the size of its batch");
      if (!is_free) blueprint.batch = guess.size;
      if (!warning.empty()) blueprint.warn(warning);
      return blueprint;
    } catch (const InputError& error) {
      const bool is_about_rows = failure && failure->second.find("batch") != std::string::npos;
      if (!failure || translation.nodes_done() + (is_about_rows ? 1 : 0) > failure->first)
        failure = {translation.nodes_done(), error.what()};
    }
  }
  refuse("{}", failure->second);
}

}  // namespace

Blueprint read_onnx(const ImportRequest& request) {
  try {
    Blueprint blueprint =
        translate(with_idioms_as_operators(with_state_in_layers(onnx::read(request.model))), request.shapes);
    fuse_attention(blueprint);
    return blueprint;
  } catch (const InputError& error) {
    refuse("{}: {}", request.model.string(), error.what());
  }
}

}  // namespace ganglion::exchange
