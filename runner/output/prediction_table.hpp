// Predictions as CSV, with a row for each sample.
#pragma once

#include "exchange/prediction.hpp"

namespace ganglion::runner {

std::string prediction_table(const exchange::Prediction& prediction, const std::vector<RowNames>& carried);

}  // namespace ganglion::runner
