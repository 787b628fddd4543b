// What some blocks of a model are computed from when nothing learns, as in a prediction or an export.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/runtime/checkpoints/provenance.hpp"

namespace ganglion::exchange {

struct Dependencies {
  std::set<BlockId> blocks;
  std::set<NodeId> nodes;       // that own those blocks
  std::vector<BlockId> inputs;  // the blocks of sources, where the search ends
};

// It follows what the recorded commands read, so it holds for any type of node.
Dependencies dependencies_of(const Model& model, const std::vector<BlockId>& results);

inline const Node& node_of(const Model& model, BlockId block) { return model.graph.nodes[model.owner_of(block)]; }

// Empty if the port is not wired.
std::optional<BlockId> wired_block(const Model& model, const Node& node, std::size_t port);

inline bool is_stored(const Block& block) { return block.role == Role::weight || block.role == Role::constant; }

// Whether its values come from outside the network: from data, a world or chance.
bool is_input(const Model& model, BlockId block);

// The Ifs around a node, from the inside out.
std::vector<NodeId> ifs_around(const Model& model, NodeId id);

}  // namespace ganglion::exchange
