// Nodes as YAML text, for the clipboard.
#pragma once

#include "editing/editor_section.hpp"

namespace ganglion::editing {

// The nodes must have one parent.
std::string copy_nodes(Draft& draft, const std::vector<std::string>& nodes, const Positions& positions);

// Takes what `copy_nodes` gave, a whole project, or just a map of nodes. Returns their addresses.
std::vector<std::string> paste_nodes(Draft& draft, const std::string& group, const std::string& text, Point corner);

}  // namespace ganglion::editing
