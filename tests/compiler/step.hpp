// A step that a test records by hand, on blocks of its own.
#pragma once

#include "engine/compiler/plan.hpp"
#include "engine/ir/commands.hpp"
#include "tests/support/support.hpp"

namespace ganglion::test {

constexpr resident::Chip hopper{8, 227 * 1024, 132};

struct HandMadeStep {
  BlockRef block(const std::string& address, const Shape& shape) {
    blocks.push_back({.address = address, .shape = shape});
    return {static_cast<BlockId>(blocks.size()) - 1, blocks.back()};
  }

  Commands task(const std::string& name) { return {blocks, program, name}; }

  Plan plan(const std::vector<BlockRef>& wanted, Target target = {Precision::fp32, hopper}) const {
    std::vector<bool> kept(blocks.size());
    for (const BlockRef& each : wanted) kept[each.id()] = true;
    return make_plan(program, blocks, kept, {.overlap = false, .share_memory = false}, target);
  }

  std::vector<Block> blocks;
  Program program;
};

// The tasks of each job, with a + between those of one job and a | between phases.
inline std::string tasks_in(std::span<const Phase> phases) {
  std::string text;
  for (const Phase& phase : phases) {
    if (!text.empty()) text += " |";
    for (const Job& job : phase) {
      for (const Command& command : job.commands)
        text += (text.empty() ? "" : &command == job.commands.data() ? " " : "+") + command.task;
    }
  }
  return text;
}

}  // namespace ganglion::test
