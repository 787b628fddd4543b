// A Stack is written with one body, and expanded into the groups `1`, `2` and so on, each with a copy of that body. An
// entry of its `nodes` that has such a number for its name is laid over that one copy.
#pragma once

#include <string>

#include "engine/project/graph.hpp"
#include "engine/project/includes.hpp"

namespace ganglion {

class StackExpander {
 public:
  StackExpander(Includer& includer, Diagnostics& diagnostics) : includer_(includer), diagnostics_(diagnostics) {}

  // Whatever is wrong, it leaves a first copy, so that the body can still be checked and edited.
  void expand(yaml::Value& stack, const std::string& address, int line);

 private:
  std::int64_t reserve_copies(const yaml::Value& stack, const yaml::Value& copy, const std::string& address);

  Includer& includer_;
  Diagnostics& diagnostics_;
  std::size_t values_ = 0;  // that all stacks have repeated
  std::size_t bytes_ = 0;
};

bool is_stack(const yaml::Value& node);
bool is_stack(const Node& node);
bool is_copy_name(std::string_view name);

// The Group that an expanded Stack stands for, without its nodes. Its outputs are those of the last copy.
yaml::Value stack_as_group(const yaml::Value& stack);

// Whether the node is a Stack's copy other than the first, or lies in one.
bool is_in_later_copy(const Graph& graph, NodeId id);

// `blocks/3/layer` is `blocks/1/layer` in the first copy, and is written as `blocks/layer`.
std::string in_first_copy(const Graph& graph, const std::string& address);
std::string written_address(const Graph& graph, const std::string& address);

}  // namespace ganglion
