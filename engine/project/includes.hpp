// Groups that are kept in files of their own.
#pragma once

#include "engine/project/diagnostics.hpp"
#include "engine/project/project.hpp"

namespace ganglion {

// The project's tree with the nodes of each Group's `file` in place. What the group itself writes under `nodes` is laid
// over them.
yaml::Value with_included_groups(const Project& project, Diagnostics& diagnostics);

}  // namespace ganglion
