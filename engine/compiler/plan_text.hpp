// The parts of a plan in words.
#pragma once

#include <string>

#include "engine/compiler/plan.hpp"
#include "engine/model/model.hpp"

namespace ganglion {

struct CommandText {
  std::string action;
  std::string sizes;
  std::string results;
};

// Of a command without a body. Blocks among `starred` get a star.
CommandText command_text(const Command& command, const std::vector<Block>& blocks,
                         const std::set<BlockId>& starred = {});

// When the body of a Repeat or Branch runs.
std::string condition_text(const Command& command, const Model& model);

std::string job_title(const Job& job, const Model& model);

}  // namespace ganglion
