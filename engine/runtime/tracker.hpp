// Records chosen blocks at every step in rings on the device, which the host drains between launches.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "engine/model/model.hpp"
#include "engine/runtime/devices/memory.hpp"

namespace ganglion {

// Some consecutive steps. Each tracked block has a row of values for each step.
struct Trace {
  std::int64_t first_step;  // counted from 1
  std::int64_t steps;
  std::vector<Array> blocks;
};

using OnTrace = std::function<void(const Trace&)>;

struct Tracked {
  // NOLINTNEXTLINE(google-explicit-constructor)
  Tracked(std::string address, std::int64_t most_values = std::numeric_limits<std::int64_t>::max())
      : address(std::move(address)), most_values(most_values) {}

  std::string address;
  std::int64_t most_values;  // from the block's start

  bool operator==(const Tracked&) const = default;
};

class Tracker {
 public:
  static constexpr std::string_view task = "track";

  // Adds its rings to the model.
  Tracker(const std::vector<Tracked>& blocks, Model& model);

  void add_commands(const Model& model, Program& program) const;

  bool empty() const { return rings_.empty(); }
  std::vector<BlockId> blocks() const;
  int capacity() const { return capacity_; }
  Trace drain(Memory& memory, std::int64_t first_step, std::int64_t steps) const;

 private:
  struct Ring {
    BlockId block;
    BlockId values;
    BlockId recorded;
    BlockId floats = -1;  // the block itself, or its copy in f32
  };

  int capacity_ = 0;
  std::vector<Ring> rings_;
};

}  // namespace ganglion
