#pragma once

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

// After the task that computes it. Where ranks share out the batch, its result becomes that of the whole batch.
void add_metric(NodeBuilder& builder, const std::string& name, const Metric& metric);

}  // namespace ganglion::nodes
