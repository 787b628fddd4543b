// What can be told of a Loss's target before the run.
#pragma once

#include "nodes/data/dataset/data.hpp"

namespace ganglion::nodes {

enum class KnownTargets { all, some_in_each_row, unsure };

KnownTargets known_targets(const NodeBuilder& loss);

// Empty if the source does not tell. A Dataset's features may cost a pass over them.
std::optional<ValueRange> target_range(const NodeBuilder& loss);

// The Dataset's property that standardizes the target, or else null.
const char* standardizing_property(const NodeBuilder& loss);

// Whether it is one value that is 0 or 1, or one-hot.
bool has_binary_targets(const NodeBuilder& loss);

}  // namespace ganglion::nodes
