// The Synapses node. It can close a cycle, so it learns the size of its input only once every node is built.
#include "base/limits.hpp"
#include "base/text.hpp"
#include "nodes/data/table_properties.hpp"
#include "nodes/spiking/connection_blocks.hpp"
#include "nodes/spiking/plastic_synapses.hpp"
#include "nodes/spiking/static_synapses.hpp"

namespace ganglion::spiking {
namespace {

Wiring sizes_of(const Properties& properties) {
  return {.batch = properties.integer("batch"), .units = properties.integer("units")};
}

ConnectionList list_connections(NodeBuilder& builder, std::optional<int> neurons) {
  constexpr std::size_t bytes_of_a_plastic_synapse = 64;
  std::set<std::string> used;
  Wiring wiring = sizes_of(builder.properties());
  if (builder.properties().has("file")) return read_connection_file(builder, wiring, neurons, used);
  const std::vector<Projection> projections = read_projections(builder, neurons, used);
  for (const Projection& projection : projections)
    wiring.neurons = std::max(wiring.neurons, projection.settings.end_pre);
  estimate_connections(projections, wiring);
  limits::require_memory(wiring.connections * bytes_of_a_plastic_synapse,
                         counted(wiring.connections, "plastic synapse"));
  ConnectionList list = draw_on_host(projections, wiring);
  if (list.pre.empty()) refuse("no connection was drawn, so there is nothing to learn");
  return list;
}

bool is_listed(const Properties& properties) { return properties.has("file") || is_plastic(properties); }

void build_synapses(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const Wiring sizes = sizes_of(properties);
  builder.add_block("output", Role::output, {sizes.batch, sizes.units});
  if (is_plastic(properties) && sizes.batch > 1)
    builder.refuse_property("batch",
                            "plastic synapses need a batch of 1, since the rows would all change the same weights");
  if (is_listed(properties) && names_its_neurons(properties))
    add_lists(builder, list_connections(builder, std::nullopt), is_plastic(properties));
}

BlockRef presynaptic_rows(NodeBuilder& builder) {
  const BlockRef input = builder.input(0);
  const int batch = builder.properties().integer("batch");
  const int rows = input.rank() > 1 ? input.length(0) : 1;
  if (rows != batch) {
    builder.refuse_input(0, fmt::format("'pre' has the shape {}, and so {}, but 'batch' is {}",
                                        shape_text(input.shape()), counted(rows, "row"), batch));
  }
  return input.reshaped({batch, input.size() / batch});
}

void check_constants(NodeBuilder& builder, const std::set<std::string>& used) {
  if (!builder.properties().has("constants")) return;
  for (const yaml::Entry& constant : builder.properties().written("constants").entries) {
    if (used.contains(constant.key)) continue;
    const std::string cause = fmt::format("no formula uses the constant '{}'", constant.key);
    // One that was added to the file's own, as by --set, was meant to change something.
    if (constant.line == 0 && builder.node().line > 0) builder.refuse_property("constants", cause);
    builder.warn_property("constants", cause);
  }
}

// A rule would leave such a weight as it is until its first event, and then cut it off.
void check_bounds(const SynapseCode& code, const ConnectionList& list) {
  if (!code.bounds) return;
  const auto [least, most] = *code.bounds;
  if (least > most) refuse("'w_min' is {}, which is above 'w_max' of {}", least, most);
  for (std::size_t id = 0; id < list.weights.size(); ++id) {
    if (list.weights[id] >= least && list.weights[id] <= most) continue;
    refuse(
        "the connection from {} to {} starts with the weight {}, and 'w_min' and 'w_max' allow {} to {}; change them "
        "or 'weight', as with clamp(..., w_min, w_max)",
        list.pre[id], list.post[id], list.weights[id], least, most);
  }
}

void warn_of_many_pairs(NodeBuilder& builder, const std::vector<Projection>& projections) {
  constexpr std::int64_t many_pairs = 50'000'000;  // several seconds on a CPU
  std::int64_t pairs = 0;
  for (const Projection& projection : projections) {
    if (projection.settings.rule == kernels::ConnectionRule::formula)
      pairs += std::int64_t{projection.neurons()} * projection.units();
  }
  if (pairs < many_pairs) return;
  builder.warn_property(builder.properties().has("projections") ? "projections" : "probability",
                        fmt::format("a formula for the probability is tried on all {} pairs before the first step, at "
                                    "about ten million a second on a CPU core",
                                    with_commas(pairs)));
}

void finish_synapses(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const BlockRef pre = presynaptic_rows(builder);
  Wiring wiring = sizes_of(properties);
  wiring.neurons = pre.columns();
  std::set<std::string> used;
  std::vector<Projection> projections = properties.has("file") ? std::vector{default_values(builder, used)}
                                                               : read_projections(builder, wiring.neurons, used);
  for (const auto& [port, key] : {std::pair(1, "on_post"), {2, "on_reward"}}) {
    if (builder.input(port) && (!properties.has(key) || trimmed(properties.text(key)).empty()))
      builder.refuse_input(port, fmt::format("the port '{}' does nothing without code in '{}'",
                                             builder.node().type->ports[port].name, key));
  }
  warn_of_many_pairs(builder, projections);
  if (!is_plastic(properties)) builder.warn_unused({"traces", "learn"}, "without on_pre, on_post or on_reward");
  if (!is_listed(properties)) {
    add_drawn_synapses(builder, pre, wiring, std::move(projections));
    return check_constants(builder, used);
  }

  if (!names_its_neurons(properties)) add_lists(builder, list_connections(builder, wiring.neurons), true);
  const ConnectionList list = lists_of(builder);
  // Reading it again finds the line, and throws.
  if (std::ranges::max(list.pre) >= wiring.neurons) {
    list_connections(builder, wiring.neurons);
    builder.refuse_property("file", "the file changed while it was read");
  }
  if (is_plastic(properties)) {
    const SynapseCode code(builder);
    check_bounds(code, list);
    add_plastic_synapses(builder, pre, wiring, list, code);
    std::ranges::set_difference(code.live, used, std::back_inserter(builder.built().live_constants));
    used.insert(code.used.begin(), code.used.end());
  } else {
    add_listed_synapses(builder, pre, wiring, list);
  }
  check_constants(builder, used);
}

std::vector<Property> synapse_properties() {
  using enum PropertyType;
  std::vector<Property> all = nodes::with_table_properties(
      {{.name = "units", .type = integer, .help = "the number of targets", .required = true, .least = 1},
       {.name = "batch",
        .type = integer,
        .help = "the rows, which share the connections",
        .fallback = "1",
        .least = 1,
        .binds_weights = false},
       {.name = "probability", .type = text, .help = "the chance that a pair is connected, as a number or a formula"},
       {.name = "in_degree", .type = text, .help = "connects each unit to so many different neurons"},
       {.name = "count", .type = text, .help = "draws so many connections in all, and may draw a pair twice"},
       {.name = "one_to_one", .type = boolean, .help = "connects the first neuron to the first unit, and so on"},
       {.name = "file",
        .type = path,
        .help = "a table or an NPZ file with the columns pre, post, weight and delay; indices count from 0"},
       {.name = "from",
        .type = names,
        .help = "the neurons to connect, as [first, end] or a name from ranges; by default all"},
       {.name = "to", .type = names, .help = "the same for the units"},
       {.name = "weight",
        .type = text,
        .help = "a number, or a formula of i, j, distance, normal() and uniform()",
        .fallback = "1"},
       {.name = "delay", .type = text, .help = "the same for the delay in steps, which is at least 1", .fallback = "1"},
       {.name = "distance",
        .type = text,
        .help = "the distance from neuron i to unit j, for the other formulas",
        .fallback = "abs(i - j)"},
       {.name = "autapses",
        .type = boolean,
        .help = "whether a neuron may connect to the unit of its own number",
        .fallback = "true"},
       {.name = "projections",
        .type = map,
        .help = "several sets of connections, each under a name and with any of the keys from probability to autapses, "
                "but no file"},
       {.name = "ranges", .type = map, .help = "names for ranges of neurons, as in {E: [0, 800]}"},
       {.name = "constants", .type = map, .help = "named numbers for the formulas and the code"},
       {.name = "traces",
        .type = map,
        .help = "values of each synapse that decay, each with its time constant or as {tau: 800, rest: 1}",
        .binds_weights = false},
       {.name = "on_pre",
        .type = code,
        .help = "code that a synapse runs when a spike arrives",
        .binds_weights = false},
       {.name = "on_post", .type = code, .help = "code that it runs when its unit fires", .binds_weights = false},
       {.name = "on_reward",
        .type = code,
        .help = "code that it runs when its unit's reward is not 0",
        .binds_weights = false},
       {.name = "dt",
        .type = number,
        .help = "the time of a step, in the unit of the time constants",
        .fallback = "1",
        .least = 0,
        .excludes_least = true,
        .binds_weights = false},
       {.name = "learn",
        .type = boolean,
        .help = "whether the code may change the weights",
        .fallback = "true",
        .binds_weights = false}});
  // The columns are found by their names.
  std::erase_if(all, [](const Property& property) { return property.name == "header"; });
  return all;
}

}  // namespace
}  // namespace ganglion::spiking

namespace ganglion::nodes {

NodeType synapses() {
  return {.name = "Synapses",
          .summary =
              "Sparse connections with a weight and a delay each, which cost time only when a spike goes through them. "
              "It closes a cycle without a Delay.",
          .ports = {{"pre", "[batch, neurons]: spikes, or any values of which most are 0"},
                    {"post", "the spikes of the units, for on_post", true},
                    {"reward", "one value, or one for each unit, for on_reward", true}},
          .properties = spiking::synapse_properties(),
          .blocks = {{"output", "[batch, units]: the sum of weight × pre over the spikes that arrive in this step"},
                     {"weights",
                      "one for each connection; a wire can carry them if they come from a file, or are plastic and "
                      "every projection has 'from'"}},
          .tasks = {{"transmit", "gives the output before the other nodes run, and takes their spikes afterwards"}},
          .build = spiking::build_synapses,
          .runs_ahead = always,
          .finish = spiking::finish_synapses};
}

}  // namespace ganglion::nodes
