// Blocks are matched by their addresses. Some make sense only together, such as a cursor and the rows that it counts.
// So each belongs to a part, and a part is inherited whole or not at all.
#include "live/inheritance.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "editing/equation_nodes.hpp"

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

bool belongs_to_a_node(const Model& model, const Block& block) {
  return block.address.find('.') != std::string::npos &&
         model.graph.by_address.contains(editing::node_of(block.address));
}

// All that decides what the node's working blocks mean.
std::string definition_of(const Model& model, NodeId id) {
  const Node& node = model.graph.nodes[id];
  std::string text = node.base_type()->name;
  for (const Property& property : node.base_type()->properties) {
    if (property.live || !node.properties.has(property.name)) continue;
    text += "\n" + property.name + "=";
    if (property.name != "constants") {
      text += node.properties.exact_text(property.name);
      continue;
    }
    for (const yaml::Entry& constant : node.properties.written(property.name).entries) {
      if (std::ranges::count(model.nodes[id].live_constants, constant.key) == 0)
        text += constant.key + ":" + constant.value.text + ",";
    }
  }
  for (const std::string& input : node.input_names) text += "\n" + input;
  for (const BlockId block : model.nodes[id].blocks)
    text += "\n" + editing::member_of(model.blocks[block].address) + shape_text(model.blocks[block].shape);
  return text;
}

// Of a network's window: the copies of its steps so far, and their count.
bool is_on_a_tape(const Model& model, const Block& block) {
  const std::optional<Tape>& tape = model.training[model.owner_of(block.address)].gate;
  const BlockId id = model.block_at(block.address);
  return tape && (tape->filled.id() == id ||
                  std::ranges::any_of(tape->pasts, [&](const auto& past) { return past.second == id; }));
}

std::string tape_of(const std::string& network) { return network + ".(tape)"; }

std::string part_of(const Model& model, const Block& block) {
  const std::string node = editing::node_of(block.address);
  if (is_on_a_tape(model, block)) return tape_of(node);
  if (const Block* weight = editing::weight_served_by(model, block); weight != nullptr && block.role == Role::state)
    return weight->address + "(moments)";
  const bool stands_alone = editing::names_its_state(model.graph.nodes[model.owner_of(block.address)].base_type());
  return stands_alone && block.role != Role::scratch ? block.address : node;
}

}  // namespace

void Inheritance::take_from(Simulation& simulation) {
  const Model& model = simulation.model();
  std::map<std::string, Held> held;
  ++generation_;
  for (BlockId id = 0; id < std::ssize(model.blocks); ++id) {
    const Block& block = model.blocks[id];
    if (!belongs_to_a_node(model, block)) continue;
    const bool wanted = block.role == Role::weight || (outlasts_a_step(block) && simulation.memory().is_allocated(id));
    const bool is_learned = block.role == Role::weight || editing::weight_served_by(model, block) != nullptr;
    held[block.address] = {block.address, block.role,
                           wanted ? simulation.memory().read(id) : Array{block.type, block.shape, {}},
                           wanted && (is_learned || counts_written_rows(model, id)), generation_};
  }
  held_ = std::move(held);
  definitions_.clear();
  for (const NodeId id : model.running_order()) definitions_[model.graph.nodes[id].address] = definition_of(model, id);
  steps_ = simulation.steps_done();
}

void Inheritance::follow(const editing::Moves& moves) {
  // A node that is moved wins over a deleted one whose name it takes.
  const auto is_displaced = [&](const std::string& address) {
    return editing::moved(address, moves) == address &&
           std::ranges::any_of(moves, [&](const auto& move) { return editing::is_within(address, move.second); });
  };
  for (auto& [node, definition] : std::exchange(definitions_, {})) {
    if (!is_displaced(node)) definitions_[editing::moved(node, moves)] = std::move(definition);
  }
  std::erase_if(spares_, [&](const Held& spare) { return is_displaced(spare.address); });
  for (Held& spare : spares_) spare.address = editing::moved(spare.address, moves);
  for (auto& [address, held] : std::exchange(held_, {})) {
    if (is_displaced(address)) continue;
    held.address = editing::moved(address, moves);
    held_[held.address] = held;
  }
}

bool Inheritance::fits(const Held& held, const Block& block) {
  return held.address == block.address && held.role == block.role && held.values.type == block.type &&
         held.values.shape == block.shape;
}

std::set<std::string> Inheritance::changed_parts(const Model& model) const {
  std::set<std::string> changed;
  for (const Block& block : model.blocks) {
    if (!belongs_to_a_node(model, block)) continue;
    const auto held = held_.find(block.address);
    if (held == held_.end() ? block.role == Role::state : !fits(held->second, block))
      changed.insert(part_of(model, block));
  }
  // After a change, a working block of equations may hold another term under the same name. A window cannot go back
  // through steps that another definition computed, so it starts again.
  std::set<std::string> redefined;
  for (const NodeId id : model.running_order()) {
    const Node& node = model.graph.nodes[id];
    const auto before = definitions_.find(node.address);
    if (before != definitions_.end() && before->second == definition_of(model, id)) continue;
    redefined.insert(node.address);
    if (editing::has_equations(node.base_type())) changed.insert(node.address);
  }
  for (const NodeId id : model.running_order()) {
    const std::optional<Tape>& tape = model.training[id].gate;
    if (!tape) continue;
    for (const auto& [block, past] : tape->pasts) {
      if (redefined.contains(editing::node_of(model.blocks[block].address)))
        changed.insert(tape_of(model.graph.nodes[id].address));
    }
  }
  return changed;
}

const Inheritance::Held* Inheritance::heritage_of(const Model& model, const Block& block,
                                                  const std::set<std::string>& changed,
                                                  const std::map<std::string, const Held*>& given) const {
  const Block* weight = editing::weight_served_by(model, block);
  const auto suits = [&](const Held& held) {
    if (!fits(held, block) || held.values.bytes.empty()) return false;
    return weight == nullptr ||
           (given.contains(weight->address) && given.at(weight->address)->generation == held.generation);
  };
  const auto held = held_.find(block.address);
  if (held != held_.end() && suits(held->second) &&
      (block.role == Role::weight || !changed.contains(part_of(model, block))))
    return &held->second;
  const auto spare = std::ranges::find_if(spares_, suits);
  return spare != spares_.end() ? &*spare : nullptr;
}

Losses Inheritance::give_to(Simulation& simulation) {
  if (!steps_) return {};
  const Model& model = simulation.model();
  const std::set<std::string> changed = changed_parts(model);
  Losses losses;
  std::map<std::string, const Held*> given;
  for (BlockId id = 0; id < std::ssize(model.blocks); ++id) {
    const Block& block = model.blocks[id];
    if (const Held* heritage = heritage_of(model, block, changed, given)) {
      simulation.memory().write(id, heritage->values);
      given[block.address] = heritage;
    } else if (block.role == Role::weight) {
      losses.fresh_weights.push_back(block.address);
    } else if (const auto held = held_.find(block.address);
               block.role == Role::state && held != held_.end() && !held->second.values.bytes.empty() &&
               editing::weight_served_by(model, block) == nullptr && !is_on_a_tape(model, block)) {
      losses.fresh_state.push_back(block.address);
    }
  }
  for (const auto& [address, held] : held_) {
    const Block* block = model.find_block(address);
    if (held.role == Role::weight && (block == nullptr || block->role != Role::weight) &&
        model.graph.by_address.contains(editing::node_of(address)))
      losses.spared_weights.push_back(address);
  }
  simulation.set_steps_done(*std::exchange(steps_, std::nullopt));
  set_aside(given);
  return losses;
}

// The newest come first, and weights before their moments, since the last ones go when there is no room.
void Inheritance::set_aside(const std::map<std::string, const Held*>& given) {
  const auto is_given = [&](const Held& held) {
    return given.contains(held.address) && given.at(held.address) == &held;
  };
  std::deque<Held> spares;
  for (auto& [address, held] : held_) {
    if (!held.is_worth_sparing || is_given(held)) continue;
    held.role == Role::weight ? spares.push_front(std::move(held)) : spares.push_back(std::move(held));
  }
  for (Held& spare : spares_) {
    if (!is_given(spare)) spares.push_back(std::move(spare));
  }
  held_.clear();
  spares_ = std::move(spares);
  // The rest of the memory is for the run, and for the copy of it that the next edit makes.
  const std::size_t most_bytes = limits::memory_bytes() / 4;
  std::size_t bytes = 0;
  std::erase_if(spares_, [&](const Held& spare) {
    const bool has_no_room = bytes > most_bytes;
    bytes += spare.values.bytes.size();
    return has_no_room;
  });
}

}  // namespace ganglion::live
