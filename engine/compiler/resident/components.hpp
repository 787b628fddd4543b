// Arrays of one shape that commands use value by value form a component. All of a component is sharded alike, so within
// it no value has to leave its thread.
#pragma once

#include "engine/compiler/resident/passes.hpp"

namespace ganglion::resident {

enum class Split { none, rows, columns };

// A line is a column, whichever way its commands are launched.
struct Component {
  int rows;
  int columns;
  Split split = Split::none;

  std::int64_t size() const { return std::int64_t{rows} * columns; }
};

class Components {
 public:
  explicit Components(const Draft& draft);

  std::vector<Component>& all() { return all_; }

  // Null if it has none.
  const Component* of(BlockId block) const;
  const Component* of(const Command& command) const;

  // Whether the operand puts the command into its block's component.
  bool links(const Command& command, const Operand& operand) const;

 private:
  bool may_link(const Command& command, const Operand& operand) const;

  BlockSet whole_;  // in every thread block
  std::vector<Component> all_;
  std::map<BlockId, std::size_t> of_block_;
};

// Appends the program as each thread block runs it, and adds its blocks and their first placements to the residence.
// Returns how often a command touches values that its thread block cannot get at.
int shard_program(const Program& program, const Components& components, Draft& sharded);

}  // namespace ganglion::resident
