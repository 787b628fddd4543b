// What can be told of a Loss's target before the run.
#pragma once

#include "nodes/data/dataset/data.hpp"

namespace ganglion::nodes {

constexpr int loss_length_port = 3;

enum class Split { training, validation, test };

enum class KnownTargets { all, some_in_each_row, unsure };

KnownTargets known_targets(const NodeBuilder& loss);

// Where the target comes from, beyond the nodes that only pass on its values or make them one-hot.
struct TargetOrigin {
  const Wire* wire;
  bool is_one_hot = false;    // a node on the way has made it so
  bool keeps_columns = true;  // no node on the way leaves out or reorders values
};

TargetOrigin origin_of_target(const NodeBuilder& loss);

// The targets of this part of their Dataset, unknown in any padding. Empty if the lengths are not a Dataset's own
// numbers for the same samples.
std::optional<Samples> counted_targets(const NodeBuilder& loss, const Data& data, Split split);

// Of the time steps that count, where that can be told.
// Empty if the source does not tell. A Dataset's features may cost a pass over them.
std::optional<ValueRange> target_range(const NodeBuilder& loss);

// Throws unless the wire at this port can weigh rows, as far as a Dataset tells.
void check_row_weights(const NodeBuilder& loss, int port);

// The Dataset's property that standardizes the target, or else null.
const char* standardizing_property(const NodeBuilder& loss);

// Whether it is one value that is 0 or 1, or one-hot.
bool has_binary_targets(const NodeBuilder& loss);

}  // namespace ganglion::nodes
