#pragma once

#include "editing/fixes.hpp"

namespace ganglion::gui {

// All that may mend the problems of a node, or with the empty address those of the project. None if it has no problem.
std::vector<editing::Fix> fixes_for(const editing::Revision& revision, const std::string& node);

}  // namespace ganglion::gui
