#pragma once

#include "base/text.hpp"
#include "exchange/prediction.hpp"

namespace ganglion::exchange {

// The run's weights as they are now. Throws an InputError if they are still its first values.
Checkpoint trained_weights(RunController& run);

// For a front that prints no diagnostics: if `action` fails for the project's errors, the InputError lists those.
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

// With the weights that the run has now, and on its backend. The run can go on. Throws an InputError.
Predictor predictor_of_run(RunController& run, const Registry& registry, PredictionRequest request);

}  // namespace ganglion::exchange
