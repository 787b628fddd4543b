#include "live/controls.hpp"

#include <utility>

namespace ganglion::live {
namespace {

bool is_output_of_type(const Block& block, const Model& model, std::string_view type) {
  const auto node = model.graph.by_address.find(editing::node_of(block.address));
  if (node == model.graph.by_address.end() || block.role != Role::constant) return false;
  const NodeType* own = model.graph.nodes[node->second].type;
  return own != nullptr && !own->file && own->name == type;
}

}  // namespace

bool is_keyboard(const Block& block, const Model& model) { return is_output_of_type(block, model, "Keyboard"); }

bool is_drawing(const Block& block, const Model& model) { return is_output_of_type(block, model, "Drawing"); }

void Controls::set(const std::string& address, Array values, bool after_a_step) {
  if (after_a_step && entries_.contains(address)) {
    entries_[address].next = std::move(values);
  } else {
    entries_[address] = {std::move(values), std::nullopt, std::nullopt};
  }
}

void Controls::follow(const editing::Moves& moves) {
  for (auto& [address, entry] : std::exchange(entries_, {}))
    entries_[editing::moved(address, moves)] = std::move(entry);
}

// What has been let go of does not come back in another simulation.
void Controls::note_new_simulation() {
  for (auto& [address, entry] : entries_) {
    if (entry.written_at) entry = {entry.next.value_or(entry.values), std::nullopt, std::nullopt};
  }
}

void Controls::write_to(Simulation& simulation) {
  const Model& model = simulation.model();
  const auto fits = [&](const std::string& address, const Array& values) {
    const Block* block = model.find_block(address);
    return block != nullptr && (is_keyboard(*block, model) || is_drawing(*block, model)) &&
           values.type == block->type && values.shape == block->shape && values.bytes.size() == block->bytes();
  };
  std::erase_if(entries_, [&](const auto& each) { return !fits(each.first, each.second.values); });
  for (auto& [address, entry] : entries_) {
    if (entry.next && entry.written_at && entry.written_at != simulation.steps_done() && fits(address, *entry.next))
      entry = {*entry.next, std::nullopt, std::nullopt};
    if (entry.written_at) continue;
    simulation.write(address, entry.values);
    entry.written_at = simulation.steps_done();
  }
}

}  // namespace ganglion::live
