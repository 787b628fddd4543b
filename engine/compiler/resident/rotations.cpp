// A rotation is recorded as two copies, which each write a part of the result. As one command over all of the result it
// fuses with what follows, and can be shared out among thread blocks.
#include "engine/compiler/resident/passes.hpp"
#include "engine/compiler/resident/rewriting.hpp"
#include "kernels/core/basic.hpp"

namespace ganglion::resident {
namespace {

// Whether it copies values `first` to `first + count` of each run of `period`, from `distance` further on.
bool copies_part(const Command& command, int size, int period, int first, int count, int distance) {
  const StridedAxes part = merge_axes(StridedAxes{{size / period, period}, {count, 1}});
  const auto is_part = [&](const Operand& operand, int offset) {
    return !operand.timed && operand.offset() == offset && merge_axes(element_layout_of(command, operand).axes) == part;
  };
  return is_part(command.operands[0], first + distance) && is_part(command.operands[1], first);
}

std::optional<Command> as_rotation(const Command& head, const Command& tail, const std::vector<Block>& blocks) {
  const auto is_copy = [](const Command& command) {
    return command.launch() != nullptr && command.launch()->kernel == &kernel_info<kernels::Copy>();
  };
  if (!is_copy(head) || !is_copy(tail)) return std::nullopt;
  const BlockId source = head.operands[0].block;
  const BlockRef target(head.operands[1].block, blocks[head.operands[1].block]);
  const int shift = head.operands[0].offset();
  const int wrapped = tail.operands[1].offset();
  const int period = shift + wrapped;
  if (tail.operands[0].block != source || tail.operands[1].block != target.id() || source == target.id() ||
      shift == 0 || wrapped == 0 || blocks[source].size() != target.size() || target.size() % period != 0 ||
      !copies_part(head, target.size(), period, 0, wrapped, shift) ||
      !copies_part(tail, target.size(), period, wrapped, shift, -wrapped))
    return std::nullopt;
  const StridedLayout whole = StridedLayout::dense({target.rows(), target.columns()});
  const Operand from{.block = source, .layout = whole, .is_strided = true, .rotation = {period, shift}};
  return make_copy(head.task, from, element_operand(target.id(), whole, Access::write, blocks), target.rows(),
                   target.columns());
}

}  // namespace

void merge_rotations(Program& program, const std::vector<Block>& blocks) {
  rewrite_commands(program, [&](Command command, Program& result) {
    if (std::optional<Command> rotation = result.empty() ? std::nullopt : as_rotation(result.back(), command, blocks)) {
      result.back() = std::move(*rotation);
    } else {
      result.push_back(std::move(command));
    }
  });
}

}  // namespace ganglion::resident
