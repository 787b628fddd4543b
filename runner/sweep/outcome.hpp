// What is known of one member of a sweep. It travels between ranks, and lies in the sweep's folder.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/arrays/array.hpp"

namespace ganglion::runner {

// The metric's mean over each of up to 200 stretches of a run.
struct Curve {
  std::int64_t first_step = 0;  // before the run
  std::int64_t last_step = 0;
  std::int64_t steps_done = 0;
  std::vector<double> sums;
  std::vector<std::int64_t> counts;

  // `rows` has one for each step from `first`. Steps that it has already are left out.
  void add(std::int64_t first, const Array& rows);

  // The step at the end of each stretch, and its mean.
  std::vector<std::pair<double, double>> points() const;

  // Over the last twentieth.
  std::optional<double> recent_mean() const;
};

struct Outcome {
  std::size_t member = 0;
  std::int64_t seed = 0;
  std::int64_t steps = 0;
  Curve curve;
  std::optional<double> metric;
  std::vector<std::pair<std::string, double>> figures;  // the other single values that were asked for
  std::string report_json;                              // empty if it never started
  std::string blocks_text;                              // the printed blocks of several values
  std::string failure;
  bool is_validated = false;  // the metric is that of the validation rows
  bool is_tested = false;
  bool is_final = false;  // running it again would change nothing
};

std::string to_json_text(const std::vector<Outcome>& outcomes);

// Throws an InputError.
std::vector<Outcome> parse_outcomes(const std::string& text);

}  // namespace ganglion::runner
