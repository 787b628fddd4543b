#include "engine/compiler/resident/components.hpp"

#include <algorithm>
#include <numeric>

#include "engine/compiler/resident/rewriting.hpp"

namespace ganglion::resident {
namespace {

std::pair<int, int> shape_of(const Command& command) {
  return command.rows == 1 ? std::pair(command.columns, 1) : std::pair(command.rows, command.columns);
}

}  // namespace

Components::Components(const Draft& draft) : whole_(moving_blocks(draft)) {
  // A team that fills one row, as from a stream, cannot be shared out.
  for_each_plain_command(draft.program, [&](const Command& command) {
    if (command.launch() == nullptr || command.is_by_element() || command.rows > 1 || command.columns == 1) return;
    for (const Operand& operand : command.operands) {
      if (operand.writes() && operand.width == command.columns) whole_.insert(operand.block);
    }
  });
  // A block takes the shape of its first writer, or else of its first reader.
  std::vector<Component> shapes;
  for (const bool takes_readers : {false, true}) {
    for_each_plain_command(draft.program, [&](const Command& command) {
      for (const Operand& operand : command.operands) {
        if ((takes_readers || operand.writes()) && may_link(command, operand) &&
            of_block_.try_emplace(operand.block, all_.size()).second)
          all_.push_back({shape_of(command).first, shape_of(command).second});
      }
    });
  }

  std::vector<std::size_t> parent(all_.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](std::size_t index) {
    while (parent[index] != index) index = parent[index] = parent[parent[index]];
    return index;
  };
  for_each_plain_command(draft.program, [&](const Command& command) {
    std::optional<std::size_t> first;
    for (const Operand& operand : command.operands) {
      if (!links(command, operand)) continue;
      const std::size_t own = root(of_block_.at(operand.block));
      const std::size_t other = root(first.value_or(own));
      first = parent[std::max(own, other)] = std::min(own, other);
    }
  });

  std::vector<std::size_t> number(all_.size());
  for (std::size_t index = 0; index < all_.size(); ++index) {
    number[index] = root(index) == index ? shapes.size() : number[root(index)];
    if (root(index) == index) shapes.push_back(all_[index]);
  }
  all_ = std::move(shapes);
  for (auto& [block, index] : of_block_) index = number[index];
}

bool Components::may_link(const Command& command, const Operand& operand) const {
  if (operand.reach != Reach::own || !operand.covers_block || whole_.contains(operand.block) || command.is_product() ||
      is_recording(command))
    return false;
  // Only sums are put together from the parts of several thread blocks.
  if (const Reduce* reduce = command.reduce()) return reduce->reducer == Reducer::sum || command.rows > 1;
  return command.is_by_element() || (command.rows > 1 && operand.width == command.columns);
}

bool Components::links(const Command& command, const Operand& operand) const {
  const Component* component = may_link(command, operand) ? of(operand.block) : nullptr;
  return component != nullptr && shape_of(command) == std::pair(component->rows, component->columns);
}

const Component* Components::of(BlockId block) const {
  const auto found = of_block_.find(block);
  return found == of_block_.end() ? nullptr : &all_[found->second];
}

const Component* Components::of(const Command& command) const {
  for (const Operand& operand : command.operands) {
    if (links(command, operand)) return of(operand.block);
  }
  return nullptr;
}

}  // namespace ganglion::resident
