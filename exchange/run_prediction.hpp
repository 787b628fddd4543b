#pragma once

#include "exchange/prediction.hpp"

namespace ganglion::exchange {

// With the weights that the run has now, and on its backend. The run can go on. Throws an InputError.
Predictor predictor_of_run(RunController& run, const Registry& registry, PredictionRequest request);

}  // namespace ganglion::exchange
