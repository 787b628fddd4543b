#include "engine/compiler/resident/rewriting.hpp"

#include <algorithm>

#include "engine/compiler/resident/passes.hpp"
#include "engine/ir/commands.hpp"
#include "engine/ir/strided_operands.hpp"
#include "kernels/core/basic.hpp"
#include "kernels/core/raster.hpp"

namespace ganglion::resident {

Operand element_operand(BlockId block, StridedLayout layout, Access access, const std::vector<Block>& blocks) {
  return as_own_elements(operand_of("a resident plan", {block, std::move(layout)}, access, blocks),
                         blocks[block].size(), 0);
}

Command make_launch(const std::string& task, Launch launch, int rows, int columns,
                    const std::vector<std::optional<Operand>>& operands, Sharding sharding) {
  Command command{task, rows, columns, {}, std::move(launch), sharding};
  auto given = operands.begin();
  for (const Field& field : command.launch()->kernel->fields) {
    if (!field.is_view) continue;
    const std::optional<Operand>& operand = *given++;
    if (!operand) continue;
    command.operands.push_back(*operand);
    command.operands.back().name = field.name;
    command.operands.back().position = field.position;
  }
  return command;
}

Command make_copy(const std::string& task, const Operand& from, const Operand& to, int rows, int columns,
                  Sharding sharding) {
  return make_launch(task, Launch::of(kernels::AddProduct{}), rows, columns, {from, std::nullopt, to}, sharding);
}

StridedLayout element_layout_of(const Command& command, const Operand& operand) {
  return operand.is_strided ? operand.layout
                            : affine(operand.offset(), command.rows, operand.stride(), command.columns, 1);
}

void record_by_element(const Command& record, int rows, int columns, Sharding sharding,
                       const std::vector<Block>& blocks, Program& program) {
  const auto ref = [&](int operand) {
    return BlockRef(record.operands[operand].block, blocks[record.operands[operand].block]);
  };
  Commands commands(blocks, program, record.task);
  if (records_spikes(record)) {
    const int words = record.launch()->as<kernels::RecordSpikes>().words;
    commands.launch(kernels::RecordSpikes{ref(0), ref(1), ref(2), ref(3), columns, words}, rows, columns);
    program.back().sharding = sharding;
    return;
  }
  const int first = record.launch()->as<kernels::Record>().first;
  commands.launch(kernels::RecordElement{ref(0), ref(2), ref(1), ref(1).length(0), columns, record.columns, first},
                  rows, columns);
  program.back().sharding = sharding;
  commands.launch(kernels::CountRecord{ref(2)}, 1, 1);
}

Command with_body(const Command& nested, Program body) {
  if (const Repeat* repeat = nested.repeat())
    return make_repeat(nested.task, {repeat->count, repeat->reverse, repeat->shifts, std::move(body), repeat->tiling});
  return make_branch(nested.task, {nested.branch()->signal, std::move(body), nested.branch()->period});
}

BlockSet written_blocks(const Program& program) {
  BlockSet written;
  for (const Command& command : program) {
    for (const Operand& operand : command.operands) {
      if (operand.writes()) written.insert(operand.block);
    }
  }
  return written;
}

}  // namespace ganglion::resident
