#include "live/connection_picture.hpp"

#include "editing/moves.hpp"

namespace ganglion::live {
namespace {

const Block* sibling(const Model& model, const Block& block, const char* name) {
  return model.find_block(editing::node_of(block.address) + "." + name);
}

}  // namespace

std::optional<ConnectionGrid> connection_grid(const Model& model, const Block& block) {
  const Block* pre = block.address.ends_with(".matrix") ? sibling(model, block, "pre") : nullptr;
  if (pre == nullptr || !pre->is_wiring) return std::nullopt;
  const Wire& wire = *model.graph.nodes[model.owner_of(block.address)].inputs[0];
  const Shape& output = sibling(model, block, "output")->shape;
  const Block* source = model.find_block(model.graph.nodes[wire.source].address + "." + wire.block);
  if (source == nullptr) return std::nullopt;
  const std::int64_t neurons = source->size() / output[0];
  return ConnectionGrid{neurons, output[1], ceil_div(neurons, block.shape[0]), ceil_div(output[1], block.shape[1])};
}

bool is_too_large_to_observe(const Block& block) {
  constexpr std::int64_t most_connections = 20'000'000;  // which take a tenth of a second to copy and to sort into bins
  return block.is_wiring && block.size() > most_connections;
}

bool is_pictured_on_the_host(const Model& model, const Block& block) {
  return block.on_demand && connection_grid(model, block);
}

Array picture_of_plastic_weights(Simulation& simulation, const Block& block) {
  const Model& model = simulation.model();
  const ConnectionGrid grid = *connection_grid(model, block);
  const std::shared_ptr<const Array> pre = sibling(model, block, "pre")->initial();
  const std::shared_ptr<const Array> post = sibling(model, block, "post")->initial();
  const Array weights = simulation.read(sibling(model, block, "weights")->address);
  std::vector<double> sums(block.size());
  for (std::size_t each = 0; each < weights.values<float>().size(); ++each) {
    const std::int64_t row = pre->values<std::int32_t>()[each] / grid.neurons_of_a_row;
    const std::int64_t column = post->values<std::int32_t>()[each] / grid.units_of_a_column;
    sums[row * block.shape[1] + column] += weights.values<float>()[each];
  }
  return Array::of_floats(block.shape, std::vector<float>(sums.begin(), sums.end()));
}

}  // namespace ganglion::live
