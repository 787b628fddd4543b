#pragma once

#include "engine/ir/commands.hpp"

namespace ganglion::tasks {

struct OneHot {
  BlockRef indices;
  BlockRef output;

  void execute(Commands& commands) const;
};

}  // namespace ganglion::tasks
