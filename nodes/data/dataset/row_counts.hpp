#pragma once

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

// Empty unless both wired ports take their rows from Datasets whose lengths make the rows meet at random. Then it
// names two of them. Without shuffling, a short one may repeat within a long one.
std::string unequal_row_counts(const NodeBuilder& builder, int port, int other_port);

}  // namespace ganglion::nodes
