#include "live/watching.hpp"

#include <thread>

#include "live/connection_picture.hpp"

namespace ganglion::live {

// Observers take every fraction as an f32.
static Array as_shown(Array values) {
  return is_floating(values.type) ? to_float32(std::move(values)) : std::move(values);
}

std::vector<std::string> blocks_to_observe(const Watch& watch, const Model& model) {
  std::vector<std::string> observed;
  for (const std::string& address : watch.blocks) {
    const Block* block = model.find_block(address);
    if (block == nullptr || is_pictured_on_the_host(model, *block)) continue;
    if (block->on_demand || block->role == Role::delta || block->role == Role::scratch) observed.push_back(address);
  }
  return observed;
}

Tracking tracking_for(const Watch& watch, const Model& model) {
  std::vector<Tracked> tracked;
  std::vector<std::string> names;
  const auto add = [&](const std::string& name, Tracked wanted, std::int64_t first, bool as_spikes) {
    const Block* block = model.find_block(wanted.address);
    if (block == nullptr || first >= block->size() || is_too_large_to_observe(*block)) return;
    if (as_spikes ? block->type != ElementType::f32 : !is_floating(block->type)) return;
    wanted.first = first;
    wanted.as_spikes = as_spikes;
    tracked.push_back(std::move(wanted));
    names.push_back(name);
  };
  for (const auto& [address, values] : watch.histories) add(address, {address, values}, 0, false);
  for (const auto& [address, index] : watch.single_values)
    add(name_of_value(address, index), {address, 1}, index, false);
  for (const auto& [address, steps] : watch.spikes) add(address, address, 0, true);
  return {tracked, names};
}

void Tracking::record(const Trace& trace, std::size_t first, const Watch& watch, const Model& model,
                      std::map<std::string, History>& histories, std::map<std::string, SpikeHistory>& spikes) const {
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    const std::string& name = names[index];
    const Array& rows = trace.blocks[first + index];
    if (!blocks[index].as_spikes) {
      histories[name].add(trace.first_step, rows.values<float>(), static_cast<int>(rows.shape[1]));
    } else if (const auto window = watch.spikes.find(name); window != watch.spikes.end()) {
      spikes[name].add(trace, first + index, model.find_block(name)->shape, window->second);
    }
  }
}

void show_watched(Simulation& simulation, const Watch& watch, const std::map<std::string, History>& histories,
                  const std::map<std::string, SpikeHistory>& spikes,
                  const std::function<bool(const Block&)>& has_values, Snapshot& snapshot) {
  const Backend& backend = simulation.backend();
  const Model& model = simulation.model();
  snapshot.device = backend.device_kind == DeviceKind::cuda ? backend.device->description() : "CPU";
  snapshot.uses_every_core = simulation.busy_threads() >= static_cast<int>(std::thread::hardware_concurrency());
  for (const std::string& name : tracking_for(watch, model).names) {
    if (const auto history = histories.find(name); history != histories.end()) snapshot.histories.insert(*history);
  }
  snapshot.spikes = spikes;
  for (const std::string& address : watch.blocks) {
    const Block* block = model.find_block(address);
    if (block == nullptr || is_too_large_to_observe(*block)) continue;
    if (is_pictured_on_the_host(model, *block)) {
      snapshot.blocks[address] = picture_of_plastic_weights(simulation, *block);
    } else if (has_values(*block)) {
      snapshot.blocks[address] = as_shown(simulation.memory().read(model.block_at(address)));
    }
  }
}

}  // namespace ganglion::live
