#include "live/inheritance.hpp"

#include <algorithm>

namespace ganglion::live {
namespace {

// A task that is switched off leaves its results as they were, a rate among them.
bool outlasts_a_step(const Block& block) {
  return block.is_carried() || block.role == Role::output || (block.role == Role::scratch && block.size() == 1);
}

// A sink that lost its count of rows would start its file again.
bool counts_written_rows(const Model& model, BlockId block) {
  const auto node = model.graph.by_address.find(editing::node_of(model.blocks[block].address));
  return node != model.graph.by_address.end() &&
         std::ranges::any_of(model.nodes[node->second].io.rings, [&](const HostRing& ring) {
           return ring.direction == HostRing::Direction::sink && ring.count.id() == block;
         });
}

bool belongs_to_a_node(const Block& block) { return block.address.find('.') != std::string::npos; }

}  // namespace

void Inheritance::take_from(Simulation& simulation) {
  const std::vector<Block>& blocks = simulation.model().blocks;
  std::map<std::string, Held> held;
  for (BlockId id = 0; id < std::ssize(blocks); ++id) {
    const Block& block = blocks[id];
    if (!belongs_to_a_node(block)) continue;
    const bool wanted = block.role == Role::weight || (outlasts_a_step(block) && simulation.memory().is_allocated(id));
    held[block.address] = {block.address, block.role,
                           wanted ? simulation.memory().read(id) : Array{block.type, block.shape, {}},
                           block.role == Role::weight || (wanted && counts_written_rows(simulation.model(), id))};
  }
  held_ = std::move(held);
  steps_ = simulation.steps_done();
}

void Inheritance::follow(const editing::Moves& moves) {
  // A node that is moved wins over a deleted one whose name it takes.
  const auto is_displaced = [&](const Held& held) {
    return editing::moved(held.address, moves) == held.address &&
           std::ranges::any_of(moves, [&](const auto& move) { return editing::is_within(held.address, move.second); });
  };
  std::erase_if(spares_, is_displaced);
  for (Held& spare : spares_) spare.address = editing::moved(spare.address, moves);
  for (auto& [address, held] : std::exchange(held_, {})) {
    if (is_displaced(held)) continue;
    held.address = editing::moved(address, moves);
    held_[held.address] = held;
  }
}

bool Inheritance::fits(const Held& held, const Block& block) {
  return held.address == block.address && held.role == block.role && held.values.type == block.type &&
         held.values.shape == block.shape;
}

// Cursors and slots make sense only among blocks of the sizes that they were counted in.
std::set<std::string> Inheritance::changed_nodes(const Model& model) const {
  std::set<std::string> changed;
  for (const Block& block : model.blocks) {
    const auto held = held_.find(block.address);
    if (held == held_.end() ? block.role == Role::state : !fits(held->second, block))
      changed.insert(editing::node_of(block.address));
  }
  return changed;
}

std::vector<std::string> Inheritance::give_to(Simulation& simulation) {
  if (!steps_) return {};
  const Model& model = simulation.model();
  const std::set<std::string> changed = changed_nodes(model);
  std::vector<std::string> fresh;
  std::set<std::string> given;
  for (BlockId id = 0; id < std::ssize(model.blocks); ++id) {
    const Block& block = model.blocks[id];
    const auto held = held_.find(block.address);
    const auto spare = std::ranges::find_if(spares_, [&](const Held& each) { return fits(each, block); });
    if (held != held_.end() && fits(held->second, block) && !held->second.values.bytes.empty() &&
        (block.role == Role::weight || !changed.contains(editing::node_of(block.address)))) {
      simulation.memory().write(id, held->second.values);
      given.insert(block.address);
    } else if (spare != spares_.end()) {
      simulation.memory().write(id, spare->values);
      spares_.erase(spare);
    } else if (block.role == Role::weight) {
      fresh.push_back(block.address);
    }
  }
  simulation.set_steps_done(*std::exchange(steps_, std::nullopt));
  for (auto& [address, held] : std::exchange(held_, {})) {
    if (held.is_worth_sparing && !given.contains(address)) set_aside(std::move(held));
  }
  return fresh;
}

void Inheritance::set_aside(Held held) {
  constexpr std::size_t most_bytes = std::size_t{256} << 20U;
  spares_.push_front(std::move(held));
  std::size_t bytes = 0;
  std::erase_if(spares_, [&](const Held& spare) {
    const bool has_no_room = bytes > most_bytes;
    bytes += spare.values.bytes.size();
    return has_no_room;
  });
}

}  // namespace ganglion::live
