#include "exchange/prediction.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "engine/runtime/test_pass.hpp"
#include "exchange/prediction_model.hpp"
#include "formats/samples/data_recipe.hpp"

namespace ganglion::exchange {
namespace {

std::string row_text(const RowNames& rows, std::int64_t row) {
  return rows.names.empty() ? fmt::format("row {}", row + 1)
                            : fmt::format("{} {}", rows.title, quoted_start(rows.names[row]));
}

// Where one of these is skipped, the answer is that of an earlier row, or the input stands still.
std::set<NodeId> ifs_that_must_run(const Model& model, std::vector<BlockId> blocks, BlockId answer) {
  blocks.push_back(answer);
  std::set<NodeId> ifs;
  for (const BlockId id : blocks) {
    const std::vector<NodeId> own = ifs_around(model, model.owner_of(id));
    ifs.insert(own.begin(), own.end());
  }
  return ifs;
}

// An Assert does not run in a prediction. But where the answer follows from a NaN that one watches, it has the cause.
struct Guard {
  BlockRef input;
  std::string message;
};

std::vector<Guard> guards_of(const Model& model, const Dependencies& dependencies, std::int64_t batch) {
  std::vector<Guard> guards;
  for (const NodeId id : model.running_order()) {
    const Node& node = model.graph.nodes[id];
    const std::optional<Assertion>& assertion = model.nodes[id].io.assertion;
    const std::optional<BlockId> input =
        assertion && assertion->is_users_test ? wired_block(model, node, 0) : std::nullopt;
    if (assertion && input && dependencies.blocks.contains(*input) && model.blocks[*input].shape[0] == batch)
      guards.push_back({model.ref(*input), assertion->message});
  }
  return guards;
}

Array collect(Simulation& simulation, const BlockRef& block, const DataSource& source, const std::set<NodeId>& ifs,
              const std::vector<Guard>& guards) {
  const Model& model = simulation.model();
  Memory& memory = simulation.memory();
  Shape shape = block.shape();
  shape[0] = source.test_rows;
  limits::require_memory(element_count(shape) * sizeof(float), "the predictions");
  Array all = Array::zeros(ElementType::f32, shape);
  const std::int64_t width = block.size() / source.batch;

  std::vector<BlockRef> wanted{block};
  for (const NodeId id : ifs) wanted.push_back(model.control[id].when);
  for (const Guard& guard : guards) wanted.push_back(guard.input);
  TestPass pass(model, simulation.backend(), memory, wanted);
  for (std::int64_t step = 0; step < TestPass::steps_for(source); ++step) {
    pass.step();
    for (const NodeId id : ifs) {
      if (memory.read(model.control[id].when.id()).values<float>()[0] > 0.5F) continue;
      pass.finish();
      refuse("{} gets no prediction, since the signal of the If '{}' is not raised there",
             row_text(*source.row_names, step), model.graph.nodes[id].address);
    }
    for (const Guard& guard : guards) {
      const Array watched = memory.read(guard.input.id());
      const std::span<const float> values = watched.values<float>();
      const auto bad = std::ranges::find_if(values, [](float value) { return std::isnan(value); });
      const std::int64_t row = (bad - values.begin()) / (guard.input.size() / source.batch);
      if (row >= TestPass::new_samples(source, step)) continue;
      pass.finish();
      refuse("{} gets no prediction: {}", row_text(*source.row_names, step * source.batch + row), guard.message);
    }
    memory.read_part(block.id(), 0,
                     all.values<float>().subspan(step * block.size(), TestPass::new_samples(source, step) * width));
  }
  pass.finish();
  return all;
}

void scale_back(Array& values, const TargetScaling& scaling) {
  if (!scaling.remainder.empty()) {
    Array precise = Array::zeros(ElementType::f64, values.shape);
    for (std::size_t index = 0; double& value : precise.values<double>()) {
      const std::size_t place = index % scaling.mean.size();
      value = double{values.values<float>()[index++]} * scaling.deviation[place] + scaling.remainder[place] +
              scaling.mean[place];
    }
    values = std::move(precise);
    return;
  }
  for (std::size_t index = 0; float& value : values.values<float>()) {
    const std::size_t place = index++ % scaling.mean.size();
    value = value * scaling.deviation[place] + scaling.mean[place];
  }
}

void require_finite(const Prediction& prediction) {
  const Array floats = to_float32(prediction.values);
  const std::span<const float> values = floats.values<float>();
  const auto bad = std::ranges::find_if_not(values, [](float value) { return std::isfinite(value); });
  if (bad == values.end()) return;
  refuse(
      "the prediction for {} is not finite; look there for a value that is missing or very large, or for an index "
      "that the model does not know",
      row_text(prediction.rows, (bad - values.begin()) / std::ssize(prediction.columns)));
}

// Empty unless each has a name.
std::vector<std::string> target_names(const Model& model, const Answer& answer) {
  if (answer.dataset.empty()) return {};
  const Block& targets = *model.find_block(answer.dataset + ".targets");
  const std::vector<std::string>& all =
      model.nodes[model.graph.by_address.at(answer.dataset)].source->recipe->target_names;
  if (std::ssize(all) != targets.size() / targets.shape[0] || std::ranges::count(all, "") > 0) return {};
  std::vector<std::string> names;
  names.reserve(answer.places.size());
  for (const std::int64_t place : answer.places) names.push_back(all[place]);
  return names;
}

void name_columns(const Model& model, const Answer& answer, Prediction& prediction) {
  const BlockRef block = model.ref(answer.block);
  const int width = block.size() / block.length(0);
  std::vector<std::string>& columns = prediction.columns;
  if (answer.predicts && answer.predicts->picks_a_class && (width == block.columns() || block.rank() == 3)) {
    const int count = block.columns();
    std::vector<std::string>& classes = prediction.classes;
    if (const auto& named = model.blocks[answer.predicts->target.id()].classes) classes = *named;
    while (std::ssize(classes) < std::max(count, 2)) classes.push_back(std::to_string(classes.size()));
    for (int index = 0; index < width; ++index) {
      columns.push_back(fmt::format("p({}){}", classes[count == 1 ? 1 : index % count],
                                    width == count ? "" : fmt::format("[{}]", index / count)));
    }
    return;
  }
  columns = target_names(model, answer);
  if (std::ssize(columns) == width) return;
  columns.clear();
  const std::string name = answer.predicts ? "prediction" : model.blocks[answer.block].address;
  for (int index = 0; index < width; ++index) columns.push_back(width == 1 ? name : fmt::format("{}[{}]", name, index));
}

// New rows are prepared as the training rows were, whatever the project's file says by now. A `scale` from outside that
// file is asked for on purpose, so it stays, to be refused if it is another.
std::vector<Query> with_recipes(const Project& project, const Registry& registry, const PredictionRequest& request) {
  std::vector<Query> inputs = request.inputs;
  if (request.weights.empty()) return inputs;
  Diagnostics ignored("");
  const Graph graph = read_graph(project, registry, ignored);
  for (Query& input : inputs) {
    std::optional<DataRecipe> recipe = request.weights.back().recipe_of(input.node);
    if (!recipe) continue;
    const Properties& properties = graph.nodes[graph.by_address.at(input.node)].properties;
    if (properties.was_given("scale") && properties.line("scale") == 0) recipe->scale = properties.number("scale");
    input.recipe = std::make_shared<const DataRecipe>(std::move(*recipe));
  }
  return inputs;
}

}  // namespace

std::string choose_dataset(const Graph& graph, const std::optional<std::string>& named,
                           const std::set<std::string>& taken) {
  std::vector<std::string> all;
  std::vector<std::string> free;
  for (const Node& node : graph.nodes) {
    if (node.type == nullptr || !node.type->traits.takes_queries) continue;
    all.push_back(node.address);
    if (!taken.contains(node.address)) free.push_back(node.address);
  }
  if (all.empty()) refuse("the project has no Dataset to give the input to");
  std::string wanted = named.value_or(free.size() == 1 ? free[0] : "data");
  if (std::ranges::count(free, wanted) > 0) return wanted;
  if (!named && free.empty()) refuse("there are more inputs than the project's Datasets, {}", list_text(all));
  if (!named) refuse("say with NODE=FILE or --data which of {} takes the input", list_text(free));
  if (taken.contains(wanted)) refuse("'{}' is given two inputs", wanted);
  refuse("there is no Dataset '{}'.{}", wanted, suggest(wanted, all));
}

Predictor::Predictor(const Project& project, const Registry& registry, Diagnostics& diagnostics,
                     const PredictionRequest& request) {
  PredictionModel built =
      build_prediction_model(project, registry, diagnostics, with_recipes(project, registry, request), request.answer);
  answer_ = std::move(built.answer);
  dependencies_ = std::move(built.dependencies);
  run_ = std::make_unique<RunController>(
      project, registry, std::move(built.model),
      RunController::Options{.simulation = {.backend = request.backend, .observe_outputs = false},
                             .may_be_saved = false},
      RunController::Lineage{});
  for (const Checkpoint& weights : request.weights) run_->load_quietly(weights);
  run_->require_trained(dependencies_.nodes, "predict");
}

Prediction Predictor::run() {
  Simulation& simulation = run_->simulation();
  const Model& model = simulation.model();
  const DataSource& source = *model.nodes[model.owner_of(dependencies_.inputs.front())].source;
  Prediction prediction{.values = collect(simulation, model.ref(answer_.block), source,
                                          ifs_that_must_run(model, dependencies_.inputs, answer_.block),
                                          guards_of(model, dependencies_, source.batch)),
                        .rows = *source.row_names};
  if (answer_.is_standardized) scale_back(prediction.values, scaling_of(answer_, simulation));
  name_columns(model, answer_, prediction);
  require_finite(prediction);
  return prediction;
}

}  // namespace ganglion::exchange
