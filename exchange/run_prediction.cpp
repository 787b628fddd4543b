#include "exchange/run_prediction.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/files.hpp"

namespace ganglion::exchange {
namespace {

// A checkpoint also says how the training rows were prepared, and what the weights may be used for.
Checkpoint checkpoint_in_passing(RunController& run) {
  std::string folder = (std::filesystem::temp_directory_path() / "ganglion-XXXXXX").string();
  if (mkdtemp(folder.data()) == nullptr)
    throw std::runtime_error(fmt::format("cannot make the folder {}: {}", folder, last_error()));
  const std::unique_ptr<std::string, void (*)(std::string*)> remover(&folder, [](std::string* made) {
    std::error_code ignored;
    std::filesystem::remove_all(*made, ignored);
  });
  const std::filesystem::path file = std::filesystem::path(folder) / "weights";
  run.save(run.claim(file, FileKind::checkpoint));
  return Checkpoint(file);
}

}  // namespace

Checkpoint trained_weights(RunController& run) {
  // A checkpoint of first values would pass them off as trained.
  if (!run.lineage().provenance.has_a_past()) {
    std::set<NodeId> all;
    for (NodeId id = 1; id < std::ssize(run.simulation().model().graph.nodes); ++id) all.insert(id);
    run.require_trained(all, "predict");
  }
  return checkpoint_in_passing(run);
}

Predictor predictor_of_run(RunController& run, const Registry& registry, PredictionRequest request) {
  request.backend = run.simulation_options().backend;
  request.weights.push_back(trained_weights(run));
  return with_diagnostics(run.project(), [&](Diagnostics& diagnostics) {
    return Predictor(run.project(), registry, diagnostics, request);
  });
}

}  // namespace ganglion::exchange
