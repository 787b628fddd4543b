#include "nodes/groups/following.hpp"

#include "kernels/layers/follow.hpp"
#include "nodes/layers/layer_weights.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {

std::vector<Property> with_following(std::vector<Property> properties) {
  properties.push_back({.name = "follow",
                        .type = PropertyType::node,
                        .help =
                            "another group; the nodes of the same names keep a lagging copy of its weights, as in a "
                            "target network"});
  const std::vector<Property> of_layers = with_layer_weights({});
  for (const char* name : {"follow_rate", "follow_period"}) properties.push_back(*find_named(of_layers, name));
  return properties;
}

void add_following(NodeBuilder& group) {
  const Model& model = group.model();
  const Node& node = group.node();
  if (!node.references.contains("follow"))
    return group.warn_unused({"follow_rate", "follow_period"}, "without 'follow'");
  const auto fail = [&](const std::string& cause) { group.refuse_property("follow", cause); };
  const Node& leader = model.graph.nodes[weights_owner(model.graph, node.references.at("follow"))];
  if (node.references.contains("share")) fail("give 'share' or 'follow', not both");
  if (leader.is(Nesting::leaf) || &leader == &node)
    fail(fmt::format("a group can follow only another group, and '{}' is none", leader.address));
  if (group.is_in_network()) fail("a group that follows another is not trained, so it must stand outside the Network");
  const BlockRef runs = group.add_counter("runs");
  for (BlockId id = 0; id < std::ssize(model.blocks); ++id) {
    const Block& block = model.blocks[id];
    if (block.role != Role::weight || !block.address.starts_with(node.address + "/")) continue;
    const std::string address = leader.address + block.address.substr(node.address.size());
    const Block* followed = model.find_block(address);
    if (followed == nullptr || followed->role != Role::weight || followed->shape != block.shape)
      fail(fmt::format("there are no weights '{}' of the shape {} to follow", address, shape_text(block.shape)));
    const kernels::Follow kernel{model.ref(model.block_at(address)), runs, model.ref(id),
                                 node.properties.number("follow_rate"), node.properties.integer("follow_period")};
    group.add_task("update", Stage::enter, tasks::unless_evaluating(tasks::launch(kernel, model.ref(id))));
  }
  group.add_task("update", Stage::enter, tasks::unless_evaluating(tasks::count_run(runs)));
}

}  // namespace ganglion::nodes
