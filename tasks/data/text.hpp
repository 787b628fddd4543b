#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/ranks.hpp"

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

}  // namespace ganglion::tasks
