#include "engine/runtime/tracker.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/ir/commands.hpp"
#include "kernels/core/basic.hpp"

namespace ganglion {

Tracker::Tracker(const std::vector<Tracked>& blocks, Model& model) {
  constexpr std::int64_t most_values = std::int64_t{1} << 22U;
  constexpr std::int64_t most_steps = std::int64_t{1} << 16U;
  const auto width_of = [&](const Tracked& tracked) -> std::int64_t {
    const Block& block = model.blocks[model.block_at(tracked.address)];
    if (!is_floating(block.type)) refuse("'{}' holds whole numbers, which cannot be tracked", tracked.address);
    if (tracked.as_spikes && block.type != ElementType::f32) refuse("'{}' holds no spikes", tracked.address);
    if (tracked.first < 0 || tracked.first >= block.size())
      refuse("'{}' has {}, and none at the index {}", tracked.address, counted(block.size(), "value"), tracked.first);
    return tracked.as_spikes ? SpikeRaster::words_of_a_step(block)
                             : std::min(block.size() - tracked.first, tracked.most_values);
  };
  std::int64_t width = 0;
  for (const Tracked& tracked : blocks) width += width_of(tracked);
  capacity_ = static_cast<int>(std::bit_floor<std::uint64_t>(
      std::clamp<std::int64_t>(most_values / std::max<std::int64_t>(width, 1), 1, most_steps)));

  for (const Tracked& tracked : blocks) {
    const std::string name = fmt::format("track {}", rings_.size() + 1);
    Ring& ring =
        rings_.emplace_back(Ring{.block = model.block_at(tracked.address), .first = static_cast<int>(tracked.first)});
    if (tracked.as_spikes) {
      ring.raster.emplace(ring.block, capacity_, name, model);
      continue;
    }
    const auto add = [&](const char* part, const Shape& shape, ElementType type = ElementType::f32) {
      return model.add_block({.address = name + part, .role = Role::scratch, .type = type, .shape = shape});
    };
    ring.values = add(" ring", {capacity_, width_of(tracked)});
    ring.recorded = add(" count", {1}, ElementType::i64);
    ring.floats =
        model.blocks[ring.block].type == ElementType::f32 ? ring.block : add(" floats", model.blocks[ring.block].shape);
  }
}

void Tracker::add_commands(const Model& model, Program& program) const {
  Commands commands(model.blocks, program, std::string(task));
  for (const Ring& ring : rings_) {
    if (ring.raster) {
      ring.raster->record(commands);
      continue;
    }
    const BlockRef values = model.ref(ring.values);
    if (ring.floats != ring.block) commands.copy(model.ref(ring.block), model.ref(ring.floats));
    commands.launch(kernels::Record{.input = model.ref(ring.floats),
                                    .ring = values,
                                    .recorded = model.ref(ring.recorded),
                                    .capacity = capacity_,
                                    .first = ring.first},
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
    trace.spikes.push_back(ring.raster ? ring.raster->drain(memory, steps) : std::vector<Spike>{});
    const std::int64_t bad_step = ring.raster ? ring.raster->take_bad_step(memory) : 0;
    trace.bad_steps.push_back(bad_step > 0 ? first_step + bad_step - 1 : 0);
    if (ring.raster) {
      trace.blocks.push_back({.shape = {steps, 0}});
      continue;
    }
    Array& values =
        trace.blocks.emplace_back(Array::zeros(ElementType::f32, {steps, memory.blocks()[ring.values].shape[1]}));
    memory.read_part(ring.values, 0, values.values<float>());
    memory.reset(ring.recorded);
  }
  return trace;
}

}  // namespace ganglion
