// Runs commands one by one, and follows values that are not finite from block to block.
#pragma once

#include "engine/model/model.hpp"
#include "engine/runtime/devices/memory.hpp"

namespace ganglion {

class BadBlockFinder {
 public:
  BadBlockFinder(const Model& model, Device& device, Memory& memory);

  void run(const Program& program);

  // For the first of these that is not finite, such as "'a.output', with an infinity from its task 'forward'".
  std::optional<std::string> origin_of_any(const std::vector<BlockId>& blocks) const;

 private:
  struct Origin {
    BlockId block;
    std::string task;
    std::string text;
  };

  void run_command(const Command& command);
  void look_at(BlockId block, const std::string& task, const std::optional<Origin>& inherited);

  const Model& model_;
  Memory& memory_;
  std::unique_ptr<Interpreter> interpreter_;
  std::map<BlockId, std::optional<Origin>> origins_;  // empty for a block that was seen to be finite
};

}  // namespace ganglion
