// Copies the nodes of a group's file, or of a type that is made of nodes, into the project.
#pragma once

#include "editing/draft.hpp"
#include "editing/revision.hpp"

namespace ganglion::editing {

// The outermost group at or around the address whose nodes come from a file. Empty if there is none.
std::string group_from_a_file(const Revision& revision, const std::string& address);

// It becomes a plain Group with the same addresses, wires and results. Groups from other files inside it stay such.
void make_group_local(Draft& draft, const std::string& group);

}  // namespace ganglion::editing
