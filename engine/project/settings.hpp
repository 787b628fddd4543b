// A project's properties by address, to tell how one run differs from another.
#pragma once

#include <map>
#include <vector>

#include "engine/project/project.hpp"

namespace ganglion {

using Settings = std::map<std::string, std::string>;

// With the wires and other lists. A value of more characters than `longest` is left out.
Settings settings_of(const Project& project, std::size_t longest = std::string::npos);

// As "address was x and is now y".
std::vector<std::string> differences(Settings before, Settings now);

}  // namespace ganglion
