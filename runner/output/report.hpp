// What a run prints on standard output.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/runtime/validator.hpp"

namespace ganglion::runner {

struct Report {
  std::int64_t steps;
  DeviceKind device;
  ExecutorKind executor;
  double microseconds_per_step;
  std::vector<std::pair<std::string, Array>> blocks;
  std::vector<Score> scores;
  std::vector<std::pair<std::string, std::int64_t>> spikes;  // how many each recorded block gave
  std::optional<Validation> validation;                      // of the weights that the run ended with
  bool has_stopped_early = false;
};

std::string json_string(const std::string& text);

// One object, without a line break.
std::string json_text(const Report& report);

// Puts the scores into such an object, which had none.
std::string with_evaluation(std::string json, const std::vector<Score>& scores);

std::string plain_text(const Report& report);

}  // namespace ganglion::runner
