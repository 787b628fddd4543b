// What the passes use to make commands out of the operands of others.
#pragma once

#include <utility>

#include "engine/compiler/plan.hpp"

namespace ganglion::resident {

// The value for (row, column) is number offset + row × row_stride + column × column_stride of the block.
inline StridedLayout affine(int offset, int rows, int row_stride, int columns, int column_stride) {
  return {offset, {{rows, row_stride}, {columns, column_stride}}};
}

// For the own elements of a launch over the layout's shape.
Operand element_operand(BlockId block, StridedLayout layout, Access access, const std::vector<Block>& blocks);

// The operands are those of the kernel's views in their order, and an empty one leaves its view empty.
Command make_launch(const std::string& task, Launch launch, int rows, int columns,
                    const std::vector<std::optional<Operand>>& operands, Sharding sharding = {});

// `to` gets `from`, or has it added.
Command make_copy(const std::string& task, const Operand& from, const Operand& to, int rows, int columns,
                  Sharding sharding = {});

// Of an operand that is elementwise, as [rows..., columns].
StridedLayout element_layout_of(const Command& command, const Operand& operand);

// A Record as two launches, of which the first is over `rows` × `columns` values of its block. A RecordSpikes is only
// launched anew.
void record_by_element(const Command& record, int rows, int columns, Sharding sharding,
                       const std::vector<Block>& blocks, Program& program);

// A Repeat or Branch with another body.
Command with_body(const Command& nested, Program body);

template <class Visitor>
void for_each_plain_command(const Program& program, const Visitor& visit) {
  for (const Command& command : program) {
    if (command.body() != nullptr) {
      for_each_plain_command(*command.body(), visit);
    } else {
      visit(command);
    }
  }
}

// Puts in place of each command, those of bodies too, whatever `rewrite(command, program)` appends.
template <class Rewriter>
void rewrite_commands(Program& program, const Rewriter& rewrite) {
  for (Command& command : std::exchange(program, {})) {
    if (Program* body = command.body()) {
      rewrite_commands(*body, rewrite);
      program.push_back(with_body(command, std::exchange(*body, {})));
    } else {
      rewrite(std::move(command), program);
    }
  }
}

BlockSet written_blocks(const Program& program);

}  // namespace ganglion::resident
