// Records chosen blocks at every step in rings on the device, which the host drains between launches.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "engine/model/model.hpp"
#include "engine/runtime/spike_raster.hpp"

namespace ganglion {

// Some consecutive steps. Each tracked block has a row of values for each step.
struct Trace {
  std::int64_t first_step;  // counted from 1
  std::int64_t steps;
  std::vector<Array> blocks;
  // For each block. One that is tracked as spikes has rows without values above.
  std::vector<std::vector<Spike>> spikes;
  std::vector<std::int64_t> bad_steps;  // a step in which its spikes had a value other than 0 and 1, or else 0
};

using OnTrace = std::function<void(const Trace&)>;

struct Tracked {
  // NOLINTNEXTLINE(google-explicit-constructor)
  Tracked(std::string address, std::int64_t most_values = std::numeric_limits<std::int64_t>::max())
      : address(std::move(address)), most_values(most_values) {}

  std::string address;
  std::int64_t most_values;
  std::int64_t first = 0;  // of the block's values
  bool as_spikes = false;  // all of it, whatever the two above say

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
    BlockId values = -1;
    BlockId recorded = -1;
    BlockId floats = -1;  // the block itself, or its copy in f32
    int first = 0;
    std::optional<SpikeRaster> raster;  // in place of the others
  };

  int capacity_ = 0;
  std::vector<Ring> rings_;
};

}  // namespace ganglion
