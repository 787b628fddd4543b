// Sources that move through time.
#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/ranks.hpp"
#include "kernels/data/wave.hpp"

namespace ganglion::tasks {

struct NextWindows {
  BatchShare share;
  BlockRef text;
  BlockRef test_text;  // may be empty
  BlockRef position;
  BlockRef shuffle_key;  // empty to read on
  BlockRef codes;
  BlockRef targets;
  BlockRef one_hot;

  void execute(Commands& commands) const;
};

struct NextWave {
  kernels::Oscillate settings;  // all but its blocks; `ahead` is that of the targets
  BlockRef time;
  BlockRef features;
  BlockRef targets;

  void execute(Commands& commands) const;
};

}  // namespace ganglion::tasks
