#include "nodes/spiking/time_steps.hpp"

#include <cmath>

#include "engine/model/node_builder.hpp"

namespace ganglion::spiking {
namespace {

bool counts_in_ms(const NodeType& type) {
  const bool is_spiking = type.category == "Neurons" || type.category == "Synapses" || type.category == "Spike sources";
  return type.file && is_spiking && find_named(type.properties, "dt") != nullptr;
}

// The nodes in the same unit whose values reach it, directly or through plain Synapses.
std::vector<const Node*> senders_to(const Graph& graph, const Node& node) {
  std::vector<const Node*> senders;
  const auto add = [&](const std::optional<Wire>& wire) {
    const Node* source = wire ? &graph.nodes[wire->source] : nullptr;
    if (source == nullptr || !source->valid || source->type == nullptr || source->unit != node.unit) return false;
    senders.push_back(source);
    return true;
  };
  for (const std::optional<Wire>& wire : node.inputs) {
    if (add(wire) && senders.back()->type->name == "Synapses") add(senders.back()->inputs.front());
  }
  return senders;
}

void check_time_step(const NodeBuilder& builder) {
  const Properties& own = builder.properties();
  const bool is_in_seconds = !counts_in_ms(*builder.node().type);
  const double ms = own.precise_number("dt") * (is_in_seconds ? 1000 : 1);
  for (const Node* sender : senders_to(builder.graph(), builder.node())) {
    const Properties& other = sender->properties;
    // A rule of the user's own has no known unit, unless it was left at the default.
    const bool has_forgotten = sender->type->name == "Synapses" && other.has("traces") && !other.was_given("dt");
    if (!counts_in_ms(*sender->type) && !has_forgotten) continue;
    const double other_ms = other.precise_number("dt");
    if (std::abs(ms - other_ms) <= 1e-6 * ms) continue;
    if (is_in_seconds) {
      builder.refuse_property("dt", fmt::format("a step of '{}' is {} ms, and 'dt' is in seconds here; write dt: {:g}",
                                                sender->address, other_ms, other_ms / 1000));
    }
    if (own.was_given("dt") && other.was_given("dt")) continue;  // then it is meant
    builder.refuse_property(
        "dt", fmt::format("its 'dt' is {}, but that of '{}' is {}; set 'dt' on both", ms, sender->address, other_ms));
  }
}

}  // namespace

void add_time_step_checks(Registry& registry) {
  for (NodeType& type : registry) {
    if (!counts_in_ms(type) && type.name != "FiringRate") continue;
    type.build = [build = type.build](NodeBuilder& builder) {
      check_time_step(builder);
      build(builder);
    };
  }
}

}  // namespace ganglion::spiking
