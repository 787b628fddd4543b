// The shipped types, which are the files of library/ as the build embeds them.
#pragma once

#include <span>
#include <string>

#include "engine/model/node_type.hpp"
#include "kernels/core/embedded.hpp"

namespace ganglion {

namespace kernels {
std::span<const EmbeddedFile> embedded_library();
}

// Each folder of the library is a category of the palette.
void add_shipped_types(Registry& registry);

// A user's own type takes the name of a shipped one, so that a growing library breaks no plug-in.
void drop_shipped_type(Registry& registry, const std::string& name);

bool is_shipped_group(const std::string& name);

}  // namespace ganglion
