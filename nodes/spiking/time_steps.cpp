#include "nodes/spiking/time_steps.hpp"

#include <algorithm>
#include <cmath>

#include "engine/model/node_builder.hpp"

namespace ganglion::spiking {
namespace {

bool counts_in_ms(const NodeType& type) {
  const bool is_spiking = type.category == "Neurons" || type.category == "Synapses" || type.category == "Spike sources";
  return type.file && is_spiking && find_named(type.properties, "dt") != nullptr;
}

// A user's own neuron, whose `dt` may be in ms or in seconds.
bool has_own_step(const Node& node) {
  return !counts_in_ms(*node.type) && node.type->category != "Worlds" && node.type->name != "FiringRate" &&
         node.type->name != "Synapses" && node.properties.has("dt") &&
         (node.type->file || node.properties.was_given("dt"));
}

const Node* source_of(const Graph& graph, const Node& node, const std::optional<Wire>& wire) {
  const Node* source = wire ? &graph.nodes[wire->source] : nullptr;
  return source != nullptr && source->valid && source->type != nullptr && source->unit == node.unit ? source : nullptr;
}

// The nodes in the same unit whose values reach it, directly or through plain Synapses and formulas.
std::vector<const Node*> senders_to(const Graph& graph, const Node& node) {
  std::vector<const Node*> senders{&node};
  for (std::size_t index = 0; index < senders.size(); ++index) {
    const Node& next = *senders[index];
    if (index > 0 && next.type->name != "Synapses" && next.type->name != "Expression") continue;
    for (const std::optional<Wire>& wire : next.inputs) {
      const Node* source = source_of(graph, node, wire);
      if (source != nullptr && std::ranges::count(senders, source) == 0) senders.push_back(source);
    }
  }
  senders.erase(senders.begin());
  return senders;
}

bool is_about(double a, double b) { return std::abs(a - b) <= 1e-6 * a; }

// Where one side has no known unit, the other must not be left at a default that fits neither ms nor seconds.
void check_against_own_step(const NodeBuilder& builder, const Node& known, double ms, const Node& own) {
  const double dt = own.properties.precise_number("dt");
  if (known.properties.was_given("dt") || is_about(ms, dt) || is_about(ms / 1000, dt)) return;
  builder.refuse_property(
      "dt", fmt::format("the 'dt' of '{}' is {}, and a step of '{}' is {} ms by default; set 'dt' there too, in {}",
                        own.address, dt, known.address, ms, counts_in_ms(*known.type) ? "ms" : "seconds"));
}

void check_own_neuron(const NodeBuilder& builder) {
  if (!has_own_step(builder.node())) return;
  for (const Node* sender : senders_to(builder.graph(), builder.node())) {
    if (const std::optional<double> ms = step_in_ms(*sender))
      check_against_own_step(builder, *sender, *ms, builder.node());
  }
}

// One value would be broadcast to all neurons, and a voltage would pass for a count of spikes.
void check_wires(const NodeBuilder& builder) {
  const Node& node = builder.node();
  for (int port = 0; port < std::ssize(node.inputs); ++port) {
    const Node* source = source_of(builder.graph(), node, node.inputs[port]);
    if (source == nullptr) continue;
    const std::string& block = node.inputs[port]->block;
    if (node.type->name == "FiringRate" && source->type->category == "Neurons" && !block.empty() && block != "spikes")
      builder.refuse_input(port, fmt::format("it counts spikes; wire '{}.spikes'", source->address));
    const bool is_synapses = source->type->name == "Synapses" || source->type->category == "Synapses";
    if (node.type->category != "Neurons" || !is_synapses || (!block.empty() && block != "output") ||
        !source->properties.has("units") || !node.properties.has("units"))
      continue;
    if (const int theirs = source->properties.integer("units"), own = node.properties.integer("units"); theirs != own)
      builder.refuse_input(port, fmt::format("'units' is {} here, and {} in '{}'", own, theirs, source->address));
  }
}

void check_time_step(const NodeBuilder& builder) {
  const Properties& own = builder.properties();
  const bool is_in_seconds = !counts_in_ms(*builder.node().type);
  const double ms = own.precise_number("dt") * (is_in_seconds ? 1000 : 1);
  for (const Node* sender : senders_to(builder.graph(), builder.node())) {
    const Properties& other = sender->properties;
    if (has_own_step(*sender) && builder.node().type->category != "Spike sources")
      check_against_own_step(builder, builder.node(), ms, *sender);
    // A rule of the user's own has no known unit, unless it was left at the default.
    const bool has_forgotten = sender->type->name == "Synapses" && other.has("traces") && !other.was_given("dt");
    if (!counts_in_ms(*sender->type) && !has_forgotten) continue;
    const double other_ms = other.precise_number("dt");
    if (is_about(ms, other_ms)) continue;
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

std::optional<double> step_in_ms(const Node& node) {
  return counts_in_ms(*node.type) ? std::optional(node.properties.precise_number("dt")) : std::nullopt;
}

void add_time_step_checks(Registry& registry) {
  for (NodeType& type : registry) {
    const bool has_unit = counts_in_ms(type) || type.name == "FiringRate";
    if (!has_unit && type.name != "Equations") continue;
    type.build = [build = type.build, has_unit](NodeBuilder& builder) {
      has_unit ? check_time_step(builder) : check_own_neuron(builder);
      check_wires(builder);
      build(builder);
    };
  }
}

}  // namespace ganglion::spiking
