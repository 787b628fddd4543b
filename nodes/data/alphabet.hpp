// The port by which a node gets the alphabet of a Text.
#pragma once

#include <vector>

#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {

Port alphabet_port();

// The code points at port 1.
std::vector<float> read_alphabet(NodeBuilder& builder);

}  // namespace ganglion::nodes
