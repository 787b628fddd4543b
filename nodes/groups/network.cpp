#include <optional>

#include "engine/model/node_patterns.hpp"
#include "nodes/optimizers/optimizer.hpp"
#include "nodes/optimizers/schedule.hpp"
#include "nodes/signals/signal_inputs.hpp"

namespace ganglion::nodes {
namespace {

// A network in an If that a Rollout opens runs once for each rollout, and its schedule has to know that.
std::int64_t period_of(const NodeBuilder& builder) {
  const Graph& graph = builder.graph();
  for (NodeId unit = builder.node().unit; unit != root_node; unit = graph.nodes[unit].unit) {
    if (const int period = builder.model().control[unit].period; period > 1) return period;
  }
  return 1;
}

void build_network(NodeBuilder& builder) {
  for (const char* property : {"freeze", "train"}) {
    if (!builder.properties().has(property)) continue;
    for (const std::string& pattern : builder.properties().names(property))
      require_pattern_picks(builder.graph(), builder.id(), property, pattern);
  }
  Training& training = builder.own_training();
  training.period = period_of(builder);
  training.optimizer = add_optimizer(builder);
  training.window = builder.properties().integer("window");
  if (const std::optional<std::int64_t> steps = builder.graph().steps; steps > 0 && steps < training.window)
    builder.warn_property("window", "'window' is longer than the project's 'steps', so the network never updates");
  training.learns = builder.properties().boolean("learn");
  if (const BlockRef signal = signal_input(builder, 0)) training.to_learn.all.push_back({signal, true});
}

std::vector<Property> tuning_properties() {
  return {{.name = "freeze",
           .type = PropertyType::names,
           .help = "the nodes or groups in it that keep their weights; in a name, * stands for any text and ? for one "
                   "character"},
          {.name = "train",
           .type = PropertyType::names,
           .help = "the only nodes or groups that learn, or beside 'freeze' the exceptions from it"},
          rate_factors_property()};
}

std::vector<Property> network_properties() {
  std::vector<Property> properties{optimizer_property(),
                                   rate_property(),
                                   {.name = "learn",
                                    .type = PropertyType::boolean,
                                    .help = "if false, the network only runs forward",
                                    .fallback = "true"},
                                   {.name = "window",
                                    .type = PropertyType::integer,
                                    .help = "the network stores this many steps, and then updates once on the mean of "
                                            "their losses, going back through time",
                                    .fallback = "1",
                                    .least = 1,
                                    .most = 100'000}};
  for (const std::vector<Property>& more : {hyperparameter_properties(), schedule_properties(), tuning_properties()})
    properties.insert(properties.end(), more.begin(), more.end());
  return properties;
}

}  // namespace

NodeType network() {
  return {.name = "Network",
          .summary = "A group that learns: it runs its nodes forward, then backward, and updates their weights.",
          .nesting = Nesting::unit,
          .ports = {{"learn",
                     "a signal; the network learns only while it is above 0.5, and otherwise only runs forward", true}},
          .properties = network_properties(),
          .blocks = {{"current_rate", "the rate of the latest update"}, {"updates", "the number of updates so far"}},
          .tasks = {{"schedule",
                     "sets the rate and counts the update; if it is switched off, the rate keeps its last value, which "
                     "is 0 at the start"},
                    {"measure",
                     "takes the norm of all gradients for 'clip_norm'; if it is switched off, that clips nothing"}},
          .build = build_network};
}

}  // namespace ganglion::nodes
