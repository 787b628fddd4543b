// Records chosen blocks at every step in rings on the device, which the host drains between launches.
#pragma once

#include <string>
#include <vector>

#include "engine/memory.hpp"
#include "engine/model.hpp"

namespace ganglion {

// Some consecutive steps. Each tracked block has a row of values for each step.
struct Trace {
  std::int64_t first_step;  // counted from 1
  std::int64_t steps;
  std::vector<Array> blocks;
};

class Tracker {
 public:
  // Adds its rings to the model and its commands to the program.
  Tracker(const std::vector<std::string>& addresses, Model& model, Program& program);

  bool empty() const { return rings_.empty(); }
  int capacity() const { return capacity_; }
  Trace drain(Memory& memory, std::int64_t first_step, std::int64_t steps) const;

 private:
  struct Ring {
    BlockId values;
    BlockId recorded;
  };

  int capacity_ = 0;
  std::vector<Ring> rings_;
};

}  // namespace ganglion
