#pragma once

#include <string>

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

// The state of a kernels::CompensatedSum.
struct LongSum {
  BlockRef rounded;
  BlockRef residual;
};

inline LongSum add_long_sum(NodeBuilder& builder, const std::string& name, const Shape& shape) {
  LongSum sum{builder.add_block(name, Role::state, shape), builder.add_block(name + "_residual", Role::state, shape)};
  builder.edit(sum.residual).from_format_1 = [shape](const SavedBlocks& /*saved*/) {
    return Array::zeros(ElementType::f32, shape);
  };
  return sum;
}

}  // namespace ganglion::nodes
