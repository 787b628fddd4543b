#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "exchange/continuation.hpp"
#include "exchange/prediction_file.hpp"
#include "runner/loading.hpp"
#include "runner/output/messages.hpp"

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
  if (bare.size() > 1) {
    refuse(
        "say which Dataset takes each of {}, as NODE=FILE; to predict for several sounds or images, give their folder",
        list_text(bare));
  }
  if (bare.empty() && options.data) refuse("--data has no use, since each input names its Dataset");
  if (!bare.empty()) add(options.data, bare[0]);
  return inputs;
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

void check_predict_options(const PredictOptions& options) {
  if (options.prompt) {
    if (!options.inputs.empty() || options.data || options.output || !options.carried.empty())
      refuse("--prompt writes text to standard output, and takes no input file, --data, --carry or --output");
    return;
  }
  if (options.inputs.empty()) refuse("input is required: give a file of new rows, or --prompt. See 'ganglion --help'.");
  if (options.length || options.temperature) refuse("--length and --temperature need a --prompt");
  if (!options.carried.empty() && options.output && exchange::names_an_array(*options.output))
    refuse("an array holds only numbers, so --carry needs CSV");
}

void write_continuation(const Project& project, const exchange::PredictionRequest& request,
                        const PredictOptions& options) {
  exchange::Continuation wanted{.prompt = *options.prompt};
  if (options.length) wanted.length = parse_integer(*options.length).value_or(-1);
  if (wanted.length < 0) refuse("--length needs a whole number of at least 0, not '{}'", *options.length);
  if (options.temperature) wanted.temperature = parse_number(*options.temperature).value_or(-1);
  if (!std::isfinite(wanted.temperature) || wanted.temperature < 0)
    refuse("--temperature needs a number of at least 0, not '{}'", *options.temperature);
  const Model model = checked_model(project);
  if (!request.weights.empty()) warn(request.weights.back().left_out(model));
  Diagnostics told(project.path().string());
  fmt::print("{}{}\n", wanted.prompt, exchange::continue_text(project, registry(), told, request, wanted));
}

}  // namespace

void predict(const ProjectOptions& project_options, const BackendOptions& backend, const PredictOptions& options) {
  check_predict_options(options);
  exchange::PredictionRequest request{.answer = options.printed, .backend = read_backend(backend)};
  const Project project = open_project(project_options);
  Diagnostics diagnostics(project.path().string());
  const Graph graph = read_graph(project, registry(), diagnostics);
  if (diagnostics.has_errors()) checked_model(project);
  request.inputs = read_inputs(graph, options);

  if (std::optional<Checkpoint> own = open_project_weights(project, graph)) request.weights.push_back(std::move(*own));
  if (options.load) request.weights.emplace_back(*options.load);
  if (options.prompt) return write_continuation(project, request, options);

  exchange::Predictor predictor = make_predictor(project, request);
  RunController& run = predictor.controller();
  if (!request.weights.empty()) warn(request.weights.back().left_out(run.simulation().model()));
  if (options.output) return warn(exchange::write_prediction(predictor, *options.output, options.carried));
  fmt::print("{}", exchange::prediction_table(predictor, options.carried));
}

}  // namespace ganglion::runner
