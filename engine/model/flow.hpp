#pragma once

#include "engine/model/block.hpp"

namespace ganglion {

// A block and its gradient. The delta is empty where no gradient is needed.
struct Flow {
  BlockRef value;
  BlockRef delta;
};

}  // namespace ganglion
