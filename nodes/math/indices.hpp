// For nodes whose first port takes indices.
#pragma once

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

// The property, or else enough for the input's known range. Refuses an input that is known to go beyond it.
int count_indices(const NodeBuilder& builder, const std::string& property);

// With a vector of `width` in place of each index.
Shape shape_for_indices(const NodeBuilder& builder, int width);

}  // namespace ganglion::nodes
