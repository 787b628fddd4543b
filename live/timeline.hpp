// What a front gets to see of a run's past.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "live/history.hpp"

namespace ganglion::live {

struct ScoreAtStep {
  std::int64_t step = 0;
  double value = 0;
};

// By the address of each score.
using Validations = std::map<std::string, std::vector<ScoreAtStep>>;

struct BestScore {
  std::string address;
  ScoreAtStep score;
};

struct Curves {
  std::map<std::string, History> histories;
  std::shared_ptr<const Validations> validations;  // may be null
};

struct EarlierRun {
  std::string label;  // what tells it from the others, such as "net.rate 0.01"
  std::shared_ptr<const Curves> curves;
};

// A state that the run can go back to.
struct Moment {
  std::int64_t id = 0;  // from 1, in the order in which they were kept
  std::int64_t steps = 0;
  std::string before;                          // what came next, such as "the reset"; empty if that was only steps
  std::shared_ptr<const std::string> project;  // the text that it ran under
};

struct Timeline {
  std::vector<Moment> moments;
  std::int64_t bytes = 0;
  bool is_too_large = false;  // to keep any

  // Each is the id of a moment, or 0.
  std::int64_t shown = 0;          // that the run has gone back to, and not yet gone on from
  std::int64_t before_change = 0;  // before the latest edit, load or reset
  std::int64_t last_good = 0;      // of a run that has diverged

  std::shared_ptr<const Curves> ahead;  // of the newest moment, while an older one is shown
};

// A checkpoint that a run of this project has written by itself.
struct SavedTraining {
  std::string name;
  std::int64_t steps = 0;
  std::int64_t time = 0;  // in seconds since 1970
  std::shared_ptr<const std::string> project;
};

}  // namespace ganglion::live
