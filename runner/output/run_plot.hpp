// The curves that --plot draws.
#pragma once

#include <map>

#include "engine/runtime/validator.hpp"
#include "formats/logs/chart.hpp"

namespace ganglion::runner {

class RunPlot {
 public:
  // `tracked` names the first blocks of each trace. Validation adds a curve for each of those, and for `best`.
  RunPlot(std::vector<std::string> tracked, std::string best)
      : tracked_(std::move(tracked)), best_(std::move(best)), sums_(tracked_.size()) {}

  void add(const Trace& trace);
  void add(const Validation& validation);
  std::string svg(const std::string& title) const;

 private:
  void merge_neighbours();

  std::vector<std::string> tracked_;
  std::string best_;
  std::vector<std::vector<double>> sums_;  // for each block, over each stretch of steps
  std::int64_t first_step_ = 0;            // before the first stretch
  std::int64_t steps_ = 0;
  std::int64_t stretch_ = 1;  // it doubles as the run goes, since the run may stop at any time
  std::map<std::string, std::vector<std::pair<double, double>>> validated_;
};

}  // namespace ganglion::runner
