#pragma once

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

// Warns of what runs but hardly learns: layers that no network trains, and probabilities that are taken for logits.
void warn_of_slips_before_loss(NodeBuilder& loss);

}  // namespace ganglion::nodes
