#pragma once

#include <string>
#include <vector>

#include "engine/backend.hpp"
#include "engine/memory.hpp"
#include "engine/model.hpp"

namespace ganglion {

struct Score {
  std::string address;
  double value;
  std::int64_t test_rows;
};

// Throws an InputError that says why the model cannot be evaluated, so that a front can ask before it trains. Returns
// a warning for each score that is left out or draws on training data.
std::vector<std::string> check_test_data(const Model& model);

std::vector<Score> run_evaluation(const Model& model, const Backend& backend, Memory& memory);

}  // namespace ganglion
