#include "engine/runtime/tracker.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "engine/ir/commands.hpp"
#include "kernels/core/basic.hpp"

namespace ganglion {

Tracker::Tracker(const std::vector<Tracked>& blocks, Model& model) {
  constexpr std::int64_t most_values = std::int64_t{1} << 22U;
  constexpr std::int64_t most_steps = std::int64_t{1} << 16U;
  std::vector<std::pair<BlockId, std::int64_t>> widths;
  std::int64_t width = 0;
  for (const auto& [address, most_of_block] : blocks) {
    const BlockId id = model.block_at(address);
    if (!is_floating(model.blocks[id].type)) refuse("'{}' holds whole numbers, which cannot be tracked", address);
    width += widths.emplace_back(id, std::min(model.blocks[id].size(), most_of_block)).second;
  }
  capacity_ = static_cast<int>(std::bit_floor<std::uint64_t>(
      std::clamp<std::int64_t>(most_values / std::max<std::int64_t>(width, 1), 1, most_steps)));

  for (const auto& [block, values] : widths) {
    const std::string name = fmt::format("track {}", rings_.size() + 1);
    rings_.push_back(
        {block, model.add_block({.address = name + " ring", .role = Role::scratch, .shape = {capacity_, values}}),
         model.add_block({.address = name + " count", .role = Role::scratch, .type = ElementType::i64, .shape = {1}})});
    rings_.back().floats =
        model.blocks[block].type == ElementType::f32
            ? block
            : model.add_block({.address = name + " floats", .role = Role::scratch, .shape = model.blocks[block].shape});
  }
}

void Tracker::add_commands(const Model& model, Program& program) const {
  Commands commands(model.blocks, program, std::string(task));
  for (const Ring& ring : rings_) {
    const BlockRef values = model.ref(ring.values);
    if (ring.floats != ring.block) commands.copy(model.ref(ring.block), model.ref(ring.floats));
    commands.launch(kernels::Record{.input = model.ref(ring.floats),
                                    .ring = values,
                                    .recorded = model.ref(ring.recorded),
                                    .capacity = capacity_},
                    1, values.length(1));
  }
}

std::vector<BlockId> Tracker::blocks() const {
  std::vector<BlockId> ids;
  for (const Ring& ring : rings_) ids.push_back(ring.block);
  return ids;
}

Trace Tracker::drain(Memory& memory, std::int64_t first_step, std::int64_t steps) const {
  Trace trace{first_step, steps, {}};
  for (const Ring& ring : rings_) {
    Array& values =
        trace.blocks.emplace_back(Array::zeros(ElementType::f32, {steps, memory.blocks()[ring.values].shape[1]}));
    memory.read_part(ring.values, 0, values.values<float>());
    memory.reset(ring.recorded);
  }
  return trace;
}

}  // namespace ganglion
