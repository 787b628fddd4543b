#pragma once

#include "base/text.hpp"
#include "exchange/prediction.hpp"

namespace ganglion::exchange {

// With the weights that the run has now, and on its backend. The run can go on. Both throw an InputError.
PredictionRequest with_weights_of(RunController& run, PredictionRequest request);
Predictor predictor_of_run(RunController& run, const Registry& registry, PredictionRequest request);

// For a front that shows no diagnostics by itself: they become the text of the error.
template <class Action>
auto with_diagnostics(const Project& project, Action action) {
  Diagnostics diagnostics(project.path().string());
  try {
    return action(diagnostics);
  } catch (const InputError&) {
    if (diagnostics.has_errors()) refuse("{}", trimmed(diagnostics.text()));
    throw;
  }
}

}  // namespace ganglion::exchange
