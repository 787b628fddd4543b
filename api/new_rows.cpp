// New rows for a running simulation: to predict from, or to go on with. Either way another model is built for them.
#include <cmath>

#include "api/simulation_state.hpp"
#include "exchange/carried_columns.hpp"
#include "exchange/continuation.hpp"
#include "exchange/run_prediction.hpp"

namespace ganglion::api {
namespace {

exchange::PredictionRequest request_for(const std::string& answer) {
  return {.answer = answer.empty() ? std::nullopt : std::optional(answer)};
}

void copy_block(const std::string& address, ganglion::Simulation& from, ganglion::Simulation& to) {
  const Array values = from.read(address);
  const Shape& shape = to.model().blocks[to.model().block_at(address)].shape;
  if (shape != values.shape)
    refuse("'{}' has the shape {}, and the new rows need {}", address, shape_text(values.shape), shape_text(shape));
  to.write(address, values);
}

const DataSource& source_at(const Model& model, const std::string& dataset) {
  return *model.nodes[model.graph.by_address.at(dataset)].source;
}

void require_same_meaning(const std::string& dataset, const DataRecipe& before, const DataRecipe& now) {
  if (const std::string change = difference_between(before, now); !change.empty())
    refuse("'{}' had {}; give it the same ones", dataset, change);
  if (before.row_shape != now.row_shape || before.target_shape != now.target_shape) {
    refuse("'{}' had rows of the shape {} with targets of {}, and the new ones have {} and {}", dataset,
           shape_text(before.row_shape), shape_text(before.target_shape), shape_text(now.row_shape),
           shape_text(now.target_shape));
  }
}

void carry_over(ganglion::Simulation& from, ganglion::Simulation& to, const std::set<std::string>& but) {
  const Model& before = from.model();
  for (BlockId id = 0; const Block& block : to.model().blocks) {
    const bool is_output = block.role == Role::output && to.is_readable(id);
    ++id;
    if (but.contains(block.address) || !(block.is_carried() || is_output)) continue;
    if (before.find_block(block.address) != nullptr) {
      if (from.is_readable(before.block_at(block.address))) copy_block(block.address, from, to);
    } else if (block.address.ends_with("mean_remainder")) {
      // It belongs to the new rows' mean, and the old one stays.
      to.write(block.address, Array::zeros(block.type, block.shape));
    }
  }
}

}  // namespace

Prediction Simulation::predict(const std::map<std::string, Rows>& inputs, const std::string& answer) {
  State& state = *state_;
  return state.in_turn([&] {
    RunController& run = *state.run;
    const Graph& graph = state.simulation().model().graph;
    exchange::PredictionRequest request = request_for(answer);
    std::vector<std::shared_ptr<const Frame>> frames;
    std::set<std::string> taken;
    // The one without a name sorts first, and must come last.
    for (auto input = inputs.rbegin(); input != inputs.rend(); ++input) {
      const auto named = input->first.empty() ? std::nullopt : std::optional(input->first);
      const std::string& dataset = *taken.insert(exchange::choose_dataset(graph, named, taken)).first;
      request.inputs.push_back({dataset, path_for_frame(frames.emplace_back(frame_of(input->second))), {}});
    }
    exchange::Predictor predictor = exchange::predictor_of_run(run, *state.registry, std::move(request));
    for (const std::string& address : state.written_constants)
      copy_block(address, state.simulation(), predictor.controller().simulation());
    exchange::Prediction result = predictor.run();
    Prediction prediction{
        .classes = result.classes, .columns = result.columns, .last_rows = exchange::last_rows_of(result)};
    if (result.values.type == ElementType::f64)
      prediction.precise.assign(result.values.values<double>().begin(), result.values.values<double>().end());
    prediction.values = tensor_of(std::move(result.values));
    return prediction;
  });
}

std::string Simulation::continue_text(const std::string& prompt, const TextOptions& options,
                                      const std::string& answer) {
  State& state = *state_;
  return state.in_turn([&] {
    if (options.length < 0) refuse("length needs a whole number of at least 0, not {}", options.length);
    if (!std::isfinite(options.temperature) || options.temperature < 0)
      refuse("temperature needs a number of at least 0, not {}", options.temperature);
    exchange::PredictionRequest request = request_for(answer);
    request.backend = state.run->simulation_options().backend;
    request.weights.push_back(exchange::trained_weights(*state.run));
    ganglion::Project project = state.run->project();
    if (options.seed) project.set("seed", std::to_string(*options.seed));
    const auto copy_constants = [&](ganglion::Simulation& writer) {
      for (const std::string& address : state.written_constants) copy_block(address, state.simulation(), writer);
    };
    return exchange::with_diagnostics(project, [&](Diagnostics& diagnostics) {
      return exchange::continue_text(project, *state.registry, diagnostics, request,
                                     {prompt, options.length, options.temperature, copy_constants});
    });
  });
}

void Simulation::set_rows(const std::map<std::string, Rows>& rows) {
  State& state = *state_;
  state.in_turn([&] {
    state.require_no_views("replace the data");
    const Model& before = state.simulation().model();
    ganglion::Project project = state.run->project();
    std::vector<std::shared_ptr<const Frame>> frames;
    std::set<std::string> datasets;
    for (const auto& [address, values] : rows) {
      name_frame(project, before.graph, address, frames.emplace_back(frame_of(values)));
      datasets.insert(address.substr(0, address.find('.')));
    }
    // The new rows may lack a class.
    for (const std::string& dataset : datasets) {
      std::vector<yaml::Value> classes;
      for (const std::string& name : source_at(before, dataset).recipe->classes)
        classes.push_back(yaml::Value::scalar(name));
      if (!classes.empty()) project.node_at(dataset).set("classes", yaml::Value::list(std::move(classes)));
    }
    std::vector<std::string> warnings;
    Model model = checked_model(project, *state.registry, warnings);
    std::set<std::string> restarted;
    for (const std::string& dataset : datasets) {
      require_same_meaning(dataset, *source_at(before, dataset).recipe, *source_at(model, dataset).recipe);
      if (source_at(before, dataset).rows != source_at(model, dataset).rows) restarted.insert(dataset + ".position");
    }
    std::string structure = state.structure_with(project, model);
    std::unique_ptr<RunController> next =
        state.controller_for(project, std::move(model), state.run->simulation_options().backend, state.run->lineage());
    carry_over(state.simulation(), next->simulation(), restarted);
    for (const std::string& address : state.written_constants)
      copy_block(address, state.simulation(), next->simulation());

    state.run = std::move(next);
    state.frames = frames_named_by(project);
    state.structure = std::move(structure);
    state.with_live_settings.reset();
    state.validating = State::Validating::no;
    for (std::string& warning : warnings) {
      if (std::ranges::count(state.warnings, warning) == 0) state.warnings.push_back(std::move(warning));
    }
  });
}

}  // namespace ganglion::api
