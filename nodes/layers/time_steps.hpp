#pragma once

#include "engine/model/node_builder.hpp"
#include "tasks/layers/attention.hpp"

namespace ganglion::nodes {

// For a layer that is given vectors, and has room for `slots` of them. With a `complaint`, one more ends the run.
tasks::TimeSteps add_time_steps(NodeBuilder& builder, int reset_port, int slots, const std::string& complaint);

// Refuses a first input that is neither vectors nor sequences.
Flow vectors_or_sequences(NodeBuilder& builder);

}  // namespace ganglion::nodes
