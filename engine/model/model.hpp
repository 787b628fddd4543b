// A graph with its shapes settled: every block and task, and still no device memory.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/model/block.hpp"
#include "engine/model/built_node.hpp"
#include "engine/model/ranks.hpp"
#include "engine/model/unit.hpp"
#include "engine/project/graph.hpp"
#include "engine/project/order.hpp"

namespace ganglion {

struct Model {
  Graph graph;
  std::vector<Query> queries;
  Ranks* ranks = nullptr;  // among which its sources share out their batch
  std::optional<BatchShare> share;
  const Model* whole = nullptr;  // the same project without ranks, while a rank's model is built
  Order order;

  // By NodeId: whether a gradient can come to the node from an objective in its unit, or in a Loop there.
  std::vector<bool> leads_to_objective;

  // By NodeId. Only units fill in the last two.
  std::vector<BuiltNode> nodes;
  std::vector<ControlFlow> control;
  std::vector<Training> training;

  int dataset_count = 0;
  std::vector<Block> blocks;
  std::unordered_map<std::string, BlockId> block_ids;

  BlockRef ref(BlockId id) const { return {id, blocks[id]}; }
  BlockId add_block(Block block);

  const Block* find_block(const std::string& address) const;  // null if there is none

  // Throws an InputError that suggests the nearest address.
  BlockId block_at(const std::string& address) const;

  NodeId owner_of(const std::string& address) const;  // of a block
  NodeId owner_of(BlockId block) const { return owner_of(blocks[block].address); }

  // How the node treats what is wired to the port, which for a product depends on the shapes of its factors.
  PortKind port_kind(const Node& node, std::size_t port) const;

  // The unit whose Training the node takes part in: its own, or the network around a loop on a gradient's path.
  NodeId trainer_of(NodeId id) const {
    const NodeId unit = graph.nodes[id].unit;
    return control[unit].unrolling ? trainer_of(unit) : unit;
  }

  // Whether an If around the node can keep it from running.
  bool may_be_skipped(NodeId id) const;

  // At most, given the loops around the node, and capped well beyond any block's size.
  std::int64_t runs_of_a_step(NodeId id) const;

  // Every node that was built, in the order of a step.
  std::vector<NodeId> running_order() const;
};

// Builds every node that it can. The model may run only if there are no errors.
Model build_model(const Project& project, const Registry& registry, Diagnostics& diagnostics,
                  const std::vector<Query>& queries = {}, Ranks* ranks = nullptr, const Model* whole = nullptr);

}  // namespace ganglion
