// A step as two trees of text: its tasks in their order, and what the passes have made of them.
#pragma once

#include <string>
#include <vector>

#include "engine/runtime/simulation.hpp"

namespace ganglion::live {

struct OutlineRow {
  std::string title;
  std::string detail;
  const void* task = nullptr;  // tells apart the places where the debugger can stop; the title is then the task's name
  std::vector<OutlineRow> children;
};

struct Outline {
  std::vector<OutlineRow> tasks;
  std::vector<OutlineRow> phases;
};

Outline outline_of(const Simulation& simulation, const Program& program);

}  // namespace ganglion::live
