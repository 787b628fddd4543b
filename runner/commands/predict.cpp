#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "engine/project/data_paths.hpp"
#include "exchange/prediction.hpp"
#include "formats/arrays/array_file.hpp"
#include "runner/loading.hpp"
#include "runner/output/messages.hpp"
#include "runner/output/prediction_table.hpp"

namespace ganglion::runner {
namespace {

// A word is NODE=FILE unless a file has that very name.
std::vector<Query> read_inputs(const Graph& graph, const PredictOptions& options) {
  std::vector<Query> inputs;
  std::vector<std::string> bare;
  std::set<std::string> taken;
  const auto add = [&](const std::optional<std::string>& node, const std::string& file) {
    inputs.push_back({*taken.insert(exchange::choose_dataset(graph, node, taken)).first, file, {}});
    if (!std::filesystem::exists(file)) refuse("cannot find the input '{}'", file);
  };
  for (const std::string& word : options.inputs) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos || std::filesystem::exists(word)) {
      bare.push_back(word);
    } else {
      add(word.substr(0, equals), word.substr(equals + 1));
    }
  }
  if (bare.size() > 1) refuse("say which Dataset takes each of {}, as NODE=FILE", list_text(bare));
  if (bare.empty() && options.data) refuse("--data has no use, since each input names its Dataset");
  if (!bare.empty()) add(options.data, bare[0]);
  return inputs;
}

// The training files are not read for a prediction, and may be gone.
void refuse_to_replace_data(const std::string& output, const Model& model) {
  for (const Query& query : model.queries) {
    if (is_same_file(output, query.input)) refuse("writing {} would replace the input", output);
  }
  for (const Node& node : std::span(model.graph.nodes).subspan(1)) {
    for (const Property& property : node.type->properties) {
      if (property.type != PropertyType::path || !node.properties.has(property.name)) continue;
      std::filesystem::path file;
      try {
        file = find_data_file(model.graph, node.properties, property.name);
      } catch (const InputError&) {
        continue;
      }
      if (is_same_file(output, file)) refuse("writing {} would replace a file that the project reads", output);
    }
  }
}

exchange::Predictor make_predictor(const Project& project, const exchange::PredictionRequest& request) {
  Diagnostics diagnostics(project.path().string());
  try {
    exchange::Predictor predictor(project, registry(), diagnostics, request);
    tell("{}", diagnostics.text());
    return predictor;
  } catch (const InputError&) {
    tell("{}", diagnostics.text());
    throw;
  }
}

}  // namespace

void predict(const ProjectOptions& project_options, const BackendOptions& backend, const PredictOptions& options) {
  exchange::PredictionRequest request{.answer = options.printed, .backend = read_backend(backend)};
  const Project project = open_project(project_options);
  Diagnostics diagnostics(project.path().string());
  const Graph graph = read_graph(project, registry(), diagnostics);
  if (diagnostics.has_errors()) checked_model(project);
  request.inputs = read_inputs(graph, options);

  if (std::optional<Checkpoint> own = open_project_weights(project, graph)) request.weights.push_back(std::move(*own));
  if (options.load) request.weights.emplace_back(*options.load);

  exchange::Predictor predictor = make_predictor(project, request);
  RunController& run = predictor.controller();
  if (options.output) {
    refuse_to_replace_data(*options.output, run.simulation().model());
    if (!options.output->empty()) require_writable(*options.output);
  }
  const exchange::Prediction prediction = predictor.run();
  if (options.output && folded(*options.output).ends_with(".npy"))
    return warn(
        run.claim(*options.output, FileKind::array).replace([&] { write_npy(*options.output, prediction.values); }));
  const std::string table = prediction_table(prediction);
  if (options.output)
    return warn(run.claim(*options.output, FileKind::table, table.substr(0, table.find('\n'))).replace(table));
  fmt::print("{}", table);
}

}  // namespace ganglion::runner
