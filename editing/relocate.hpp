#pragma once

#include <functional>

#include "editing/draft.hpp"

namespace ganglion::editing {

// Takes the absolute path of a file that a project names, and gives that of the file which it is to name instead.
using FileChoice = std::function<std::filesystem::path(const std::filesystem::path&)>;

// The project as it must be written at another absolute path to find the files that lie beside it now.
Project relocated(const Project& project, const Registry& registry, const std::filesystem::path& path,
                  const FileChoice& choose = {});

// How a project in `folder` names a file: relative to it, unless they lie far apart. Both are absolute.
std::filesystem::path path_from(const std::filesystem::path& folder, const std::filesystem::path& file);

}  // namespace ganglion::editing
