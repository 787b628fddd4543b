#pragma once

#include <filesystem>
#include <optional>

#include "engine/model/model.hpp"

namespace ganglion {

// A node that reads or writes this file, other than `except`.
std::optional<NodeId> find_file_user(const Model& model, const std::filesystem::path& path, NodeId except = root_node);

// Reports each file that one node writes and another uses.
void check_written_files(const Model& model, Diagnostics& diagnostics);

}  // namespace ganglion
