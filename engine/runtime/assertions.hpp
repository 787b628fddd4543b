#pragma once

#include "engine/model/model.hpp"
#include "engine/runtime/devices/memory.hpp"

namespace ganglion {

// Says when and why the node's assertion first failed, if it has.
std::optional<std::string> failure_of(const Model& model, NodeId id, Memory& memory);

}  // namespace ganglion
