#pragma once

#include "engine/ir/commands.hpp"
#include "kernels/data/wave.hpp"

namespace ganglion::tasks {

struct NextWave {
  kernels::GenerateWave settings;  // all but its blocks; `ahead` is that of the targets
  BlockRef time;
  BlockRef features;
  BlockRef targets;

  void execute(Commands& commands) const;
};

}  // namespace ganglion::tasks
