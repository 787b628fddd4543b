// Puts a node into a chain, and takes nodes out of one.
#pragma once

#include "editing/diagram.hpp"

namespace ganglion::editing {

// Whether a node of the type takes a wire and gives one.
bool can_stand_on_a_wire(const NodeType* type);

// The block that a wire from the node carries, which for a group with outputs lies inside it.
std::string first_output(Draft& draft, const std::string& node);

// The node's first input gets the block `source`, and the inlets get the node's first output.
void insert_on_wire(Draft& draft, const std::string& node, const std::string& source, const std::vector<Inlet>& inlets);

// Removes nodes of the diagram. What read one of them then reads what that node's first wire brought.
void remove_and_rejoin(Draft& draft, const Diagram& diagram, const std::vector<std::string>& nodes);

}  // namespace ganglion::editing
