#include "exchange/prediction_model.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "exchange/rows.hpp"

namespace ganglion::exchange {
namespace {

void refuse_errors(const Diagnostics& diagnostics) {
  if (diagnostics.has_errors()) refuse("the project has {}", counted(diagnostics.count(Severity::error), "error"));
}

using Statistics = std::map<std::string, decltype(Block::initial)>;

// Weights from elsewhere do not say how rows are prepared, so that comes from the project's own data.
Statistics add_missing_recipes(const Project& project, const Registry& registry, Diagnostics& diagnostics,
                               std::vector<Query>& inputs) {
  std::vector<Query> known = inputs;
  if (std::erase_if(known, [](const Query& query) { return !query.recipe; }) == 0) return {};
  Diagnostics own(project.path().string());
  const Model trained = build_model(project, registry, own, known);
  if (own.has_errors()) diagnostics = own;
  refuse_errors(own);
  Statistics statistics;
  for (Query& query : inputs) {
    if (query.recipe) continue;
    const BuiltNode& dataset = trained.nodes[trained.graph.by_address.at(query.node)];
    query.recipe = dataset.source->recipe;
    for (const BlockId id : dataset.blocks) {
      if (const Block& block = trained.blocks[id]; block.role == Role::weight)
        statistics[block.address] = [values = std::make_shared<const Array>(*block.initial())] { return values; };
    }
  }
  return statistics;
}

BlockId choose_answer(const Model& model, const std::optional<std::string>& named) {
  if (named) return model.block_at(*named);
  const std::vector<BlockId> predictions = predictions_of(model);
  if (predictions.size() == 1) return predictions[0];
  std::vector<std::string> addresses;
  addresses.reserve(predictions.size());
  for (const BlockId id : predictions) addresses.push_back(model.blocks[id].address);
  if (!addresses.empty()) refuse("say with --print which of {} to write", list_text(addresses));
  const std::vector<BlockId> results = results_of(model);
  if (results.empty())
    refuse(
        "the project has no Loss whose prediction could be written; add one, or name a block on the command line with "
        "--print");
  return results[0];
}

void require_inputs(const PredictionModel& built) {
  const Model& model = built.model;
  const std::string& answer = model.blocks[built.answer.block].address;
  std::vector<std::string> lacking;
  for (const BlockId id : built.dependencies.inputs) {
    const Node& node = node_of(model, id);
    if (!node.type->traits.takes_queries)
      refuse("'{}' depends on the {} '{}', which takes no new rows; put a Dataset or a Constant in its place", answer,
             node.type->name, node.address);
    if (model.blocks[id].address != node.address + ".features" && model.blocks[id].address != node.address + ".lengths")
      refuse("'{}' depends on '{}', and new rows give only features", answer, model.blocks[id].address);
    if (std::ranges::count(model.queries, node.address, &Query::node) == 0) lacking.push_back(node.address);
  }
  if (!lacking.empty())
    refuse("'{}' depends on the Dataset{} '{}', and no input is given for {}; add {}=FILE", answer,
           lacking.size() > 1 ? "s" : "", fmt::join(lacking, "', '"), lacking.size() > 1 ? "them" : "it",
           fmt::join(lacking, "=FILE "));
  if (built.dependencies.inputs.empty()) refuse("'{}' does not depend on the input", answer);

  const NodeId first = model.owner_of(built.dependencies.inputs.front());
  for (const BlockId id : built.dependencies.inputs) {
    const NodeId other = model.owner_of(id);
    const auto samples = [&](NodeId node) { return model.nodes[node].source->test_rows; };
    if (model.runs_of_a_step(other) > 1)
      refuse("'{}' stands in a Loop, so only some of its rows would get a prediction; move it out",
             model.graph.nodes[other].address);
    if (samples(other) != samples(first))
      refuse("the input of '{}' has {}, and that of '{}' has {}", model.graph.nodes[first].address,
             counted(samples(first), "sample"), model.graph.nodes[other].address, samples(other));
  }
}

PredictionModel with_answer(Model model, const std::optional<std::string>& named) {
  Answer answer = answer_at(model, choose_answer(model, named));
  Dependencies dependencies = dependencies_of(model, std::vector{answer});
  PredictionModel built{std::move(model), std::move(answer), std::move(dependencies)};
  require_inputs(built);
  return built;
}

Project with_batch_of_one(Project project, const Model& model, const std::set<std::int64_t>& batches) {
  std::set<NodeId> matrices;
  for (const Node& node : model.graph.nodes) {
    for (std::size_t port = 0; port < node.inputs.size(); ++port) {
      // What closes a cycle has the rows of its own input.
      if (node.inputs[port] && model.port_kind(node, port) == PortKind::matrix &&
          !model.graph.nodes[node.inputs[port]->source].runs_ahead())
        matrices.insert(node.inputs[port]->source);
    }
  }
  for (const NodeId id : model.running_order()) {
    const Node& node = model.graph.nodes[id];
    const std::optional<DataSource>& source = model.nodes[id].source;
    const bool sets_its_batch =
        model.nodes[id].equations && node.properties.has("batch") && batches.contains(node.properties.integer("batch"));
    if (sets_its_batch || (source && batches.contains(source->batch))) project.set(node.address + ".batch", "1");
    if (!repeats_a_row(node) || matrices.contains(id)) continue;
    if (Shape shape = node.properties.sizes("shape"); batches.contains(shape[0])) {
      shape[0] = 1;
      project.set(node.address + ".shape", shape_text(shape));
    }
  }
  return project;
}

Model build_for_single_rows(const Project& project, const Registry& registry, const std::vector<Query>& inputs) {
  Diagnostics diagnostics(project.path().string());
  Model model = build_model(project, registry, diagnostics, inputs);
  for (const Diagnostic& problem : diagnostics.all()) {
    if (problem.severity != Severity::error) continue;
    refuse("the answer depends on other rows, so they are taken one at a time, and '{}' does not allow that: {}",
           problem.node, problem.cause);
  }
  return model;
}

}  // namespace

PredictionModel build_prediction_model(const Project& project, const Registry& registry, Diagnostics& diagnostics,
                                       std::vector<Query> inputs, const std::optional<std::string>& answer) {
  const Statistics statistics = add_missing_recipes(project, registry, diagnostics, inputs);
  Model model = build_model(project, registry, diagnostics, inputs);
  refuse_errors(diagnostics);
  PredictionModel built = with_answer(std::move(model), answer);

  std::set<std::int64_t> batches;
  for (const BlockId id : built.dependencies.inputs) batches.insert(built.model.blocks[id].shape[0]);
  std::int64_t batch = *batches.rbegin();
  if (batch > 1 && !keeps_rows_apart(built.model, built.dependencies, built.answer.block, batch)) {
    refuse_equations_that_tie_rows(built.model, built.dependencies, built.answer.block, batch);
    const Project single = with_batch_of_one(project, built.model, batches);
    built.model = {};  // so that the rows are not held twice
    built = with_answer(build_for_single_rows(single, registry, inputs), answer);
    batch = 1;
  }
  if (const Block& block = built.model.blocks[built.answer.block];
      block.type != ElementType::f32 || block.shape[0] != batch) {
    refuse("'{}' has the shape {} for a batch of {}, so it holds no numbers for each row", block.address,
           shape_text(block.shape), batch);
  }
  for (const auto& [address, initial] : statistics) built.model.blocks[built.model.block_at(address)].initial = initial;
  return built;
}

}  // namespace ganglion::exchange
