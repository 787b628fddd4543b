// Writes on from a prompt with a project that has learned a Text. The characters go where the Text puts its batch, so
// the project needs no nodes for writing.
#pragma once

#include "exchange/prediction.hpp"

namespace ganglion::exchange {

struct Continuation {
  std::string prompt;
  std::int64_t length = 200;                // of what is added, in characters
  double temperature = 1;                   // 0 takes the likeliest character
  std::function<void(Simulation&)> adjust;  // may change blocks once the weights are loaded
};

// Returns what it adds. The project's seed decides the draws, and the request's inputs are not used. Throws an
// InputError.
std::string continue_text(Project project, const Registry& registry, Diagnostics& diagnostics,
                          const PredictionRequest& request, const Continuation& wanted);

}  // namespace ganglion::exchange
