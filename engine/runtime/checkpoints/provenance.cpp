#include "engine/runtime/checkpoints/provenance.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "engine/model/upstream.hpp"

namespace ganglion {

void Provenance::note_weights(const Model& model, const std::vector<std::string>& addresses,
                              std::shared_ptr<const Setup> setup, Doubts doubts) {
  const auto origin = std::make_shared<const Origin>(Origin{std::move(setup), std::move(doubts)});
  for (const std::string& address : addresses) {
    const Block& block = model.blocks[model.block_at(address)];
    if (block.role == Role::weight) weights_[address] = {block.shape, origin};
  }
}

void Provenance::note_load(const Model& model, const std::vector<std::string>& addresses,
                           std::shared_ptr<const Setup> setup, Doubts doubts) {
  Provenance alone;
  alone.note_weights(model, addresses, setup, doubts);
  if (alone.untrained_weights(model).empty()) *this = {};
  note_weights(model, addresses, std::move(setup), std::move(doubts));
  has_a_past_ = true;
}

// A frozen or random layer counts as trained too, since the others have learned to work with it.
void Provenance::note_training(const Model& model, const std::vector<NodeId>& learners,
                               const std::shared_ptr<const Setup>& setup) {
  const std::set<NodeId> took_part = upstream_of(model.graph, learners);
  std::vector<std::string> addresses;
  for (const Block& block : model.blocks) {
    if (block.role == Role::weight && took_part.contains(model.owner_of(block.address)))
      addresses.push_back(block.address);
  }
  std::erase_if(weights_, [&](const auto& weight) { return !model.block_ids.contains(weight.first); });
  has_a_past_ = true;
  note_weights(model, addresses, setup);
  for (const NodeId id : took_part) {
    const std::optional<DataSource>& source = model.nodes[id].source;
    if (!source || !source->row_hashes) continue;
    const std::shared_ptr<const RowHashes> rows = source->row_hashes();
    if (std::ranges::none_of(rows_, [&](const TrainedRows& known) { return known.is_of(*rows); }))
      rows_.push_back(TrainedRows::of(*rows));
  }
}

void Provenance::forget(const Model& model, const std::vector<std::string>& addresses) {
  for (const std::string& address : addresses) {
    if (const Block* block = model.find_block(address); block != nullptr && knows(*block)) weights_.erase(address);
  }
}

void Provenance::note_rows(const std::vector<TrainedRows>& rows) {
  for (const TrainedRows& more : rows) {
    if (std::ranges::count(rows_, more) == 0) rows_.push_back(more);
  }
}

void Provenance::rename(const std::function<std::string(const std::string&)>& moved) {
  for (const auto& [address, weight] : std::exchange(weights_, {})) {
    // A node that is moved wins over a deleted one whose name it takes.
    if (const std::string now = moved(address); now != address || !weights_.contains(now)) weights_[now] = weight;
  }
}

bool Provenance::knows(const Block& block) const {
  const auto known = weights_.find(block.address);
  return known != weights_.end() && known->second.shape == block.shape;
}

std::vector<std::string> Provenance::untrained_weights(const Model& model) const {
  std::vector<std::string> untrained;
  for (const Block& block : model.blocks) {
    if (block.role == Role::weight && !knows(block) && !model.nodes[model.owner_of(block.address)].source)
      untrained.push_back(block.address);
  }
  return untrained;
}

std::shared_ptr<const Setup> Provenance::only_setup() const {
  if (weights_.empty()) return nullptr;
  const std::shared_ptr<const Setup>& first = weights_.begin()->second.origin->setup;
  const auto has_it = [&](const auto& weight) { return weight.second.origin->setup == first; };
  return std::ranges::all_of(weights_, has_it) ? first : nullptr;
}

Provenance Provenance::of_nodes(const Model& model, const std::set<NodeId>& nodes) const {
  Provenance part = *this;
  std::erase_if(part.weights_, [&](const auto& weight) {
    return !model.block_ids.contains(weight.first) || !nodes.contains(model.owner_of(weight.first));
  });
  return part;
}

std::optional<DataRecipe> Provenance::recipe_of(const std::string& dataset) const {
  for (const auto& [address, weight] : weights_) {
    const Setup* setup = weight.origin->setup.get();
    if (setup != nullptr && setup->recipes.contains(dataset)) return setup->recipes.at(dataset);
  }
  return std::nullopt;
}

Doubts Provenance::changes(const Setup& now, const Registry& registry) const {
  Doubts doubts;
  std::set<const Origin*> seen;
  for (const auto& [address, weight] : weights_) {
    if (!seen.insert(weight.origin.get()).second) continue;
    doubts.insert(weight.origin->doubts.begin(), weight.origin->doubts.end());
    if (weight.origin->setup) doubts.merge(changes_between(*weight.origin->setup, now, registry));
  }
  return doubts;
}

void Provenance::require_new_test_rows(const Model& model) const {
  std::map<NodeId, std::shared_ptr<const RowHashes>> sets;
  for (NodeId id = 1; id < std::ssize(model.nodes) && !rows_.empty(); ++id) {
    const std::optional<DataSource>& source = model.nodes[id].source;
    if (source && source->row_hashes) sets[id] = source->row_hashes();
  }
  for (const TrainedRows& trained : rows_) {
    if (std::ranges::any_of(sets, [&](const auto& set) { return trained.is_of(*set.second); })) continue;
    for (const auto& [id, rows] : sets) {
      const Node& node = model.graph.nodes[id];
      const bool is_split = node.properties.has("held_out");
      if (rows->test.empty() || !trained.may_be_tested_by(*rows, is_split)) continue;
      if (!is_split) {
        refuse(
            "cannot evaluate: the weights were trained on rows that are now test rows of '{}'. Test on new rows, or "
            "train anew",
            node.address);
      }
      refuse(
          "cannot evaluate: the rows of '{}' or their split have changed since the weights were trained, so 'held_out' "
          "may take rows that they were trained on. Restore the data and its settings, replace 'held_out' by a "
          "'test_file' of new rows, or train anew",
          node.address);
    }
  }
}

}  // namespace ganglion
