// A step as two trees of text: its tasks in their order, and what the passes have made of them.
#pragma once

#include <string>
#include <vector>

#include "engine/runtime/simulation.hpp"

namespace ganglion::live {

// Tells apart the places where the debugger can stop. 0 is none.
using TaskId = std::uint64_t;
inline TaskId id_of(const Command* first_command) { return reinterpret_cast<std::uintptr_t>(first_command); }

struct OutlineRow {
  std::string title;
  std::string detail;
  TaskId task = 0;  // with one, the title is the task's name
  std::vector<OutlineRow> children;
};

struct Outline {
  std::vector<OutlineRow> tasks;
  std::vector<OutlineRow> phases;
};

Outline outline_of(const Simulation& simulation, const Program& program);

}  // namespace ganglion::live
