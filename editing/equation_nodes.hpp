// What sets apart a node whose equations a user has written.
#pragma once

#include <string>

#include "editing/draft.hpp"
#include "engine/model/model.hpp"

namespace ganglion::editing {

// Those of a type's file count too.
bool has_equations(const NodeType* type);
// The equations stand in the node itself.
bool is_plain_equations(const NodeType* type);
// They are all of the node, unlike the code of Synapses, whose state is the node's own affair.
bool names_its_state(const NodeType* type);

// Whether the compiler made the block for a node's equations. Its name may mean something else after an edit.
bool is_generated(const Model& model, const Block& block);

// The weight that the block serves as its gradient or as an optimiser's moment, or else null.
const Block* weight_served_by(const Model& model, const Block& block);

// The description that a new node starts with, which works as it is. With `has_input` it needs a wire, named x.
yaml::Value example_equations(const NodeType& type, bool has_input);

// Turns a node of a type from a file into a plain node with the same equations, constants and wires.
void make_local(Draft& draft, const std::string& node);

}  // namespace ganglion::editing
