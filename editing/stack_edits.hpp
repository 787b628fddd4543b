// The editor shows a Stack's first copy as its body. These keep an edit there true of every copy.
#pragma once

#include <string>
#include <vector>

#include "editing/wiring.hpp"

namespace ganglion::editing {

// Whether the address is that of a Stack's copy. Its one inlet stands for the body's first output.
bool is_copy(const Graph& graph, const std::string& address);

// The level that shows what a group holds.
std::string level_of(const Graph& graph, const std::string& group);

// The same moves and nodes in all copies of the stacks that they lie in.
Moves in_all_copies(const Graph& graph, const Moves& moves);
std::vector<std::string> in_all_copies(const Graph& graph, const std::vector<std::string>& nodes);

// How a consumer can name a block and still mean the right one in every copy and under any count: by the input of a
// stack around it, or as the output of a stack or of a type from a file. A spelling may yet be hidden by a nearer name.
struct StackSource {
  std::string stack;   // empty for an input
  std::string member;  // the input's name, or the output's, which is empty for the first
};
std::vector<StackSource> stack_sources(const Graph& graph, NodeId consumer, NodeId source, const std::string& block);

// `source` is a block in the copy. With an empty one, the body's last node is the output again.
void set_body_output(Draft& draft, const std::string& copy, const std::string& source);

// Before the draft is settled: keeps the outputs, and the changes to single copies, with the nodes that they name.
void follow_in_stacks(Draft& draft, const Graph& before, const Moves& moves, const std::vector<std::string>& removed);

// Makes the first wire that enters a new Stack its input.
void wire_new_stack(Draft& draft, const std::string& stack);

// Turns the copies of every expanded Stack in a node back into one body.
void collapse_stacks(yaml::Value& node);

}  // namespace ganglion::editing
