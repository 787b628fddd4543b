// The blocks in which a tracker keeps the spikes of one block, and the way from their bits to a list on the host.
#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/model.hpp"
#include "engine/runtime/devices/memory.hpp"

namespace ganglion {

struct Spike {
  std::int32_t step;   // from 0 in its trace
  std::int32_t index;  // among all values of the block

  bool operator==(const Spike&) const = default;
};

class SpikeRaster {
 public:
  static int words_of_a_step(const Block& spikes);

  // Adds its blocks to the model.
  SpikeRaster(BlockId spikes, int steps, const std::string& name, Model& model);

  void record(Commands& commands) const;

  // In the order of steps and indices. The device does the searching, so that only the spikes travel.
  std::vector<Spike> drain(Memory& memory, std::int64_t steps) const;

  // One of those steps, counted from 1, in which the block held a value other than 0 and 1, or else 0.
  std::int64_t take_bad_step(Memory& memory) const;

 private:
  BlockRef spikes_;
  int words_;
  BlockRef raster_;
  BlockRef recorded_;
  BlockRef bad_step_;
  BlockRef places_;
  BlockRef list_;
};

}  // namespace ganglion
