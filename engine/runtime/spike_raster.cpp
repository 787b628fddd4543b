#include "engine/runtime/spike_raster.hpp"

#include "engine/runtime/devices/one_off.hpp"
#include "kernels/core/basic.hpp"
#include "kernels/core/raster.hpp"

namespace ganglion {

using kernels::CountRaster;

int SpikeRaster::words_of_a_step(const Block& spikes) { return kernels::words_for(static_cast<int>(spikes.size())); }

SpikeRaster::SpikeRaster(BlockId spikes, int steps, const std::string& name, Model& model)
    : spikes_(model.ref(spikes)), words_(words_of_a_step(model.blocks[spikes])) {
  constexpr std::int64_t most_listed = 1 << 21;  // at once
  const auto add = [&](const char* part, ElementType type, const Shape& shape) {
    return model.ref(model.add_block({.address = name + part, .role = Role::scratch, .type = type, .shape = shape}));
  };
  const std::int64_t pieces = ceil_div(std::int64_t{steps} * words_, CountRaster::piece_words);
  raster_ = add(" raster", ElementType::i32, {pieces, CountRaster::piece_words});
  recorded_ = add(" count", ElementType::i64, {1});
  bad_step_ = add(" bad step", ElementType::i64, {1});
  places_ = add(" places", ElementType::i32, {pieces});
  list_ = add(" list", ElementType::i32, {std::min(most_listed, std::int64_t{raster_.size()} * kernels::word_bits), 2});
}

void SpikeRaster::record(Commands& commands) const {
  commands.launch(kernels::RecordSpikes{spikes_, recorded_, raster_, bad_step_, spikes_.columns(), words_}, spikes_);
  commands.launch(kernels::CountRecord{recorded_}, 1, 1);
}

std::vector<Spike> SpikeRaster::drain(Memory& memory, std::int64_t steps) const {
  memory.reset(recorded_.id());
  if (steps == 0) {
    memory.reset(raster_.id());
    return {};
  }
  const auto pieces = static_cast<int>(ceil_div(steps * words_, CountRaster::piece_words));
  run_once(memory, [&](Commands& commands) { commands.launch(CountRaster{raster_, places_}, 1, pieces); });
  std::vector<int> places(pieces);
  memory.read_part(places_.id(), 0, std::span(places));

  std::vector<Spike> spikes;
  for (int first = 0, end = 0; first < pieces; first = end) {
    int count = 0;
    for (; end < pieces && count + places[end] <= list_.length(0); ++end) count += std::exchange(places[end], count);
    if (count == 0) continue;
    memory.write_part(places_.id(), first, std::span(places).subspan(first, end - first));
    run_once(memory, [&](Commands& commands) {
      commands.launch(kernels::ListRaster{raster_, places_, list_, first, words_}, 1, end - first);
    });
    spikes.resize(spikes.size() + count);
    memory.read_part(list_.id(), 0, std::span(spikes).last(count));
  }
  return spikes;
}

std::int64_t SpikeRaster::take_bad_step(Memory& memory) const {
  const std::int64_t step = memory.read(bad_step_.id()).values<std::int64_t>()[0];
  if (step > 0) memory.reset(bad_step_.id());
  return step;
}

}  // namespace ganglion
