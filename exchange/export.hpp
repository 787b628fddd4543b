// Writes a network as another program's model, which answers a Dataset's raw rows as a prediction does.
#pragma once

#include "engine/runtime/run_controller.hpp"

namespace ganglion::exchange {

// From the data sources to the `outputs`, which are addresses of blocks. Without any it ends at the losses, or else at
// the node `result`. Returns warnings. Throws an InputError that names each node that stands in the way, or the weights
// that are not trained for this graph.
std::vector<std::string> export_onnx(RunController& run, const std::vector<std::string>& outputs,
                                     const std::filesystem::path& path);

struct NirRequest {
  std::vector<std::string> outputs;
  std::vector<std::string> inputs;  // blocks at which the model starts, in place of what they are computed from
  std::optional<double> dt;         // the seconds that a time step stands for
};

// The same for a spiking network.
std::vector<std::string> export_nir(RunController& run, const NirRequest& request, const std::filesystem::path& path);

}  // namespace ganglion::exchange
