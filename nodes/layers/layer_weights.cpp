#include "nodes/layers/layer_weights.hpp"

#include <set>

#include "kernels/layers/follow.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

// Goes along `property`, and then along `share`, to the layer that has weights of its own.
NodeId checked_owner(const NodeBuilder& builder, const std::string& property) {
  const std::vector<Node>& nodes = builder.graph().nodes;
  NodeId owner = builder.id();
  std::set<NodeId> seen{owner};
  for (std::string link = property; nodes[owner].references.contains(link); link = "share") {
    owner = nodes[owner].references.at(link);
    if (nodes[owner].type != builder.node().type) {
      builder.refuse_property(property, fmt::format("it can {} only the weights of a {}, and '{}' is none", property,
                                                    builder.node().type->name, nodes[owner].address));
    }
    if (!seen.insert(owner).second)
      builder.refuse_property(property,
                              fmt::format("'{}' leads round in a circle, so no layer has the weights", property));
  }
  if (nodes[owner].valid && builder.properties().boolean("use_bias") && !nodes[owner].properties.boolean("use_bias")) {
    builder.refuse_property(property, fmt::format("'{}' has no bias to {}; set use_bias to false here too",
                                                  nodes[owner].address, property));
  }
  return owner;
}

std::pair<Flow, Flow> add_following_weights(NodeBuilder& builder, const Shape& shape, int units) {
  const Properties& properties = builder.properties();
  if (properties.has("share")) builder.refuse_property("follow", "give 'share' or 'follow', not both");
  const NodeId leader = checked_owner(builder, "follow");
  const BlockRef runs = builder.add_counter("runs");
  const auto follow = [&](const char* name, const Shape& size) {
    const BlockRef copy = builder.add_weight(builder.id(), name, size);
    const kernels::Follow kernel{builder.add_weight(leader, name, size), runs, copy, properties.number("follow_rate"),
                                 properties.integer("follow_period")};
    builder.add_task("update", Stage::forward, tasks::unless_evaluating(tasks::launch(kernel, copy)));
    return Flow{copy, {}};
  };
  std::pair copies{follow("weights", shape), properties.boolean("use_bias") ? follow("bias", {units}) : Flow{}};
  builder.add_task("update", Stage::forward, tasks::count_run(runs));
  return copies;
}

}  // namespace

std::vector<Property> with_layer_weights(std::vector<Property> properties) {
  using enum PropertyType;
  properties.insert(
      properties.end(),
      {{.name = "use_bias",
        .type = boolean,
        .help = "whether it adds a bias, which starts at zero",
        .fallback = "true"},
       {.name = "share",
        .type = node,
        .help = "another layer of the same type, whose weights and bias this layer uses; only that layer's network "
                "updates them"},
       {.name = "follow",
        .type = node,
        .help =
            "another layer of the same type; this layer keeps a lagging copy of its weights, as in a target network"},
       {.name = "follow_rate",
        .type = number,
        .help = "the fraction of the way that each update moves the copy towards the followed weights",
        .fallback = "1",
        .least = 0,
        .most = 1,
        .binds_weights = false},
       {.name = "follow_period",
        .type = integer,
        .help = "the number of runs between updates of the copy",
        .fallback = "1",
        .least = 1,
        .binds_weights = false},
       initializer_property(),
       {.name = "gain",
        .type = number,
        .help = "a factor for the weights' first values",
        .fallback = "1",
        .least = 0,
        .binds_weights = false}});
  return properties;
}

std::pair<Flow, Flow> add_layer_weights(NodeBuilder& builder, const Shape& shape, int units, Fan fan,
                                        const tasks::Activation& activation) {
  const Properties& properties = builder.properties();
  if (properties.has("share") || properties.has("follow"))
    builder.warn_unused({"initializer", "gain"}, "on another layer's weights");
  if (properties.has("follow")) return add_following_weights(builder, shape, units);
  builder.warn_unused({"follow_rate", "follow_period"}, "without 'follow'");
  const NodeId owner = checked_owner(builder, "share");
  const Flow weights = builder.add_shared_weight(owner, "weights", shape);
  if (owner == builder.id()) initialize(builder, weights.value, fan, activation);
  return {weights, properties.boolean("use_bias") ? builder.add_shared_weight(owner, "bias", {units}) : Flow{}};
}

}  // namespace ganglion::nodes
