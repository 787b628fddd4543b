#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/node_builder.hpp"
#include "kernels/math/elementwise.hpp"

namespace ganglion::nodes {

// The value of `learning` in a formula: 1 wherever a learning rule would run, and else 0.
inline BlockRef add_learning_flag(NodeBuilder& builder) {
  BlockRef flag = builder.add_block("learning-flag", Role::scratch, {1});
  builder.add_task("forward", Stage::forward, [flag](Commands& commands) {
    commands.launch(kernels::Apply{.output = flag, .constants = {commands.adapts() ? 1.0F : 0.0F}}, 1, 1);
  });
  return flag;
}

}  // namespace ganglion::nodes
