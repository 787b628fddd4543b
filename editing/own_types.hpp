// The types in files that a project has at hand, for the palette and the reference.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "engine/project/graph.hpp"

namespace ganglion::editing {

// The sound files of types in a project's folder and its direct subfolders, and those elsewhere that it uses. Each has
// the name that the project would write.
std::vector<std::shared_ptr<const NodeType>> own_types(const Graph& graph, const Registry& registry);

}  // namespace ganglion::editing
