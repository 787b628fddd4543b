#pragma once

#include <string>
#include <vector>

#include "engine/model/model.hpp"
#include "engine/runtime/devices/backend.hpp"
#include "engine/runtime/devices/memory.hpp"

namespace ganglion {

struct Confusion {
  std::vector<std::string> classes;
  std::vector<std::vector<std::int64_t>> counts;  // for each true class, how often each was predicted
};

struct Score {
  std::string address;
  double value;  // NaN if no test row has a target
  std::int64_t test_rows;
  std::optional<Confusion> confusion;  // with the accuracy of a loss whose classes have names
  std::int64_t episodes = 0;           // of a world, in place of test rows
};

// A single value is the probability of the second of two.
std::size_t likeliest_class(std::span<const float> probabilities);

// Throws an InputError that says why the model cannot be evaluated, so that a front can ask before it trains. Returns
// a warning for each score that is left out or draws on training data, and for test rows that repeat training rows.
std::vector<std::string> check_test_data(const Model& model);

// The addresses of the scores that are taken over test rows, in the order of an evaluation. Throws as the above does.
std::vector<std::string> scores_over_rows(const Model& model);

// Without the episodes of worlds.
std::vector<Score> evaluate_rows(const Model& model, const Backend& backend, Memory& memory);

std::vector<Score> run_evaluation(const Model& model, const Backend& backend, Memory& memory);

}  // namespace ganglion
