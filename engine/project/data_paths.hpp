#pragma once

#include <filesystem>
#include <string>

#include "engine/project/graph.hpp"

namespace ganglion {

// Looks for the file that a path property names: beside the project, under $GANGLION_DATA, then under datasets/ in
// each XDG data directory. A path that was not written in the project is tried in the working directory first.
// Throws a LineError that says where it looked.
std::filesystem::path find_data_file(const Graph& graph, const Properties& properties, const std::string& name);

// Empty if it is not set.
std::string environment_variable(const char* name);

}  // namespace ganglion
