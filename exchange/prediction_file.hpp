// Predictions as a user gets them: as CSV with a row for each sample, or as an array.
#pragma once

#include "exchange/prediction.hpp"

namespace ganglion::exchange {

bool names_an_array(const std::filesystem::path& path);

// Both run the predictor. `carried` names columns of the input that are to stand before the answers.
std::string prediction_table(Predictor& predictor, const std::vector<std::string>& carried);

// Returns warnings. Throws an InputError rather than replace the input, or a file that the project reads.
std::vector<std::string> write_prediction(Predictor& predictor, const std::filesystem::path& path,
                                          const std::vector<std::string>& carried);

}  // namespace ganglion::exchange
