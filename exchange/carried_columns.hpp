// Columns of a prediction's input, such as an id, that go into its result as they are written.
#pragma once

#include "exchange/prediction.hpp"

namespace ganglion::exchange {

// If the samples are windows, the input's row at which each ends, counted from 0. Otherwise it is empty.
std::vector<std::int64_t> last_rows_of(const Prediction& prediction);

// Each has a cell for each row of the prediction, which for a window is that of its last row. Throws an InputError.
std::vector<RowNames> carried_columns(const Model& model, const Prediction& prediction,
                                      const std::vector<std::string>& names);

}  // namespace ganglion::exchange
