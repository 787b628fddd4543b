// Users' own nodes, from shared libraries. Nothing here is called on a project's behalf.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/model/node_type.hpp"

namespace ganglion {

// What a plug-in adds itself to.
struct Plugin {
  std::vector<NodeType> nodes;
  std::vector<std::string> kernel_headers;  // their text, which the GPU's executors compile
};

// Throws an InputError. The library stays loaded.
void load_plugin(const std::filesystem::path& path, Registry& registry);

// Of every plug-in that was loaded.
const std::string& plugin_kernel_source();

}  // namespace ganglion
