#include "engine/compiler/passes/shadows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "engine/compiler/resident/rewriting.hpp"
#include "kernels/core/basic.hpp"

namespace ganglion {
namespace {

StridedLayout layout_in_shadow(const ShadowForm& form) {
  Shape padded = form.source.shape();
  padded.back() = form.pitch();
  StridedLayout layout = StridedLayout::dense(padded);
  layout.axes.back().length = form.source.axis(-1).length;
  return layout;
}

}  // namespace

bool Shadows::is_plain(BlockId block, const ShadowForm& form) const {
  const StridedAxes merged = merge_axes(form.source.axes);
  return form.type == blocks_[block].type && form.pitch() == form.source.axis(-1).length &&
         form.source.size() == blocks_[block].size() &&
         (merged.empty() || (merged.size() == 1 && merged[0].stride == 1));
}

Shadows::Shadow& Shadows::shadow_of(BlockId block, const ShadowForm& form) {
  std::vector<Shadow>& shadows = versions_[block].shadows;
  if (const auto found = std::ranges::find(shadows, form, &Shadow::form); found != shadows.end()) return *found;
  Shape shape = form.source.shape();
  shape.back() = form.pitch();
  const std::string number = shadows.empty() ? "" : fmt::format(" {}", shadows.size() + 1);
  blocks_.push_back({.address = fmt::format("{} ({}{})", blocks_[block].address, note_, number),
                     .role = Role::scratch,
                     .type = form.type,
                     .shape = std::move(shape)});
  return shadows.emplace_back(Shadow{form, static_cast<BlockId>(blocks_.size()) - 1});
}

// In the order of what it writes.
void Shadows::copy(const std::string& task, const TensorView& from, const TensorView& to) {
  std::vector<int> order(to.layout.rank());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](int axis) {
    return to.layout.axis(axis).length == 1 && axis + 1 < to.layout.rank() ? largest_block
                                                                           : to.layout.axis(axis).stride;
  });
  const auto operand = [&](const TensorView& view, Access access) {
    StridedLayout layout{view.layout.offset, {}};
    for (const int axis : order) layout.axes.push_back(view.layout.axis(axis));
    return resident::element_operand(view.block, std::move(layout), access, blocks_);
  };
  const int columns = to.layout.axis(order.back()).length;
  program_.push_back(resident::make_launch(task, Launch::of(kernels::Copy{}),
                                           static_cast<int>(to.layout.size() / columns), columns,
                                           {operand(from, Access::read), operand(to, Access::write)}));
}

void Shadows::bring_back(BlockId block) {
  Versions& versions = versions_[block];
  if (std::exchange(versions.is_current, true)) return;
  const Shadow& current = *std::ranges::find_if(versions.shadows, &Shadow::is_current);
  copy(versions.writer, {current.block, layout_in_shadow(current.form)}, {block, current.form.source});
}

void Shadows::append(Command command, const Forms& forms) {
  std::vector<std::pair<BlockId, BlockId>> written;  // each block, and where its values then are
  for (std::size_t index = 0; index < command.operands.size(); ++index) {
    Operand& operand = command.operands[index];
    const BlockId block = operand.block;
    if (index >= forms.size() || !forms[index] || is_plain(block, *forms[index])) {
      if (!operand.replaces_block()) bring_back(block);
    } else {
      Shadow& shadow = shadow_of(block, *forms[index]);
      if (!operand.replaces_block() && !shadow.is_current) {
        bring_back(block);
        copy(command.task, {block, shadow.form.source}, {shadow.block, layout_in_shadow(shadow.form)});
        shadow.is_current = true;
      }
      operand.block = shadow.block;
      operand.type = shadow.form.type;
    }
    if (operand.writes()) written.emplace_back(block, operand.block);
  }
  for (const auto& [block, place] : written) {
    Versions& versions = versions_[block];
    versions.is_current = place == block;
    versions.writer = command.task;
    for (Shadow& shadow : versions.shadows) shadow.is_current = shadow.block == place;
  }
  program_.push_back(std::move(command));
}

Program Shadows::finish() {
  for (const auto& [block, versions] : versions_) bring_back(block);
  return std::move(program_);
}

}  // namespace ganglion
