// A step only counts each neuron's spikes. The means follow from the counts when somebody asks for them, so that the
// thread blocks of a GPU need not wait for each other.
#include <numeric>

#include "engine/model/node_builder.hpp"
#include "kernels/math/reduce.hpp"
#include "kernels/spiking/rates.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

void build_firing_rate(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const BlockRef input = builder.gradientless_input(0);
  const int rows = input.rank() > 1 ? input.length(0) : 1;
  const int neurons = input.size() / rows;
  const float seconds = properties.number("dt");
  const auto add = [&](const std::string& name, Role role, const Shape& shape, bool on_demand = false) {
    BlockRef block = builder.add_block(name, role, shape);
    builder.edit(block).on_demand = on_demand;
    return block;
  };
  const auto launch = [&](const auto& kernel, int launched_rows, int columns) {
    builder.add_task("count", Stage::forward, tasks::launch(kernel, launched_rows, columns));
  };
  const BlockRef output = add("output", Role::output, {1});
  const BlockRef rates = add("rates", Role::output, {rows, neurons}, true);
  const BlockRef counts = add("counts", Role::state, {rows, neurons});
  const BlockRef runs = builder.add_counter("runs");
  launch(kernels::CountSpikes{input, counts, add("residuals", Role::state, {rows, neurons})}, rows, neurons);
  builder.add_task("count", Stage::forward, tasks::count_run(runs));
  launch(kernels::ToRates{counts, runs, rates, seconds, 0, neurons}, rows, neurons);

  // Each neuron's share of the mean, and then their sum.
  const auto add_mean = [&](const std::string& name, const BlockRef& of, const BlockRef& over, int first, int end,
                            const BlockRef& mean) {
    const BlockRef shares = add(name + "_shares", Role::scratch, {rows, neurons});
    launch(kernels::ToRates{of, over, shares, seconds * static_cast<float>(rows * (end - first)), first, end}, rows,
           neurons);
    launch(kernels::ReduceRows{shares, mean, kernels::Reduction::sum}, 1, shares.size());
  };
  add_mean("output", counts, runs, 0, neurons, output);
  add_mean("now", input, {}, 0, neurons, add("now", Role::output, {1}, true));

  if (!properties.has("sizes")) return;
  const Shape& sizes = properties.sizes("sizes");
  if (const std::int64_t total = std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0}); total != neurons)
    builder.refuse_property("sizes", fmt::format("'sizes' add up to {}, and the input has {} neurons", total, neurons));
  const BlockRef populations = add("populations", Role::output, {std::ssize(sizes)}, true);
  for (int index = 0, first = 0; index < std::ssize(sizes); first += static_cast<int>(sizes[index++])) {
    const std::string name = fmt::format("population_{}", index);
    const BlockRef mean = add(name, Role::scratch, {1});
    add_mean(name, counts, runs, first, first + static_cast<int>(sizes[index]), mean);
    builder.add_task("count", Stage::forward,
                     [=](Commands& commands) { commands.copy(mean, populations.from_column(index), 1, 1); });
  }
}

}  // namespace

NodeType firing_rate() {
  using enum PropertyType;
  return {.name = "FiringRate",
          .summary = "Counts spikes, and gives their rate in Hz.",
          .ports = {{"input", "[batch, neurons]: the spikes of each in this step"}},
          .properties = {{.name = "dt",
                          .type = number,
                          .help = "the seconds of a step",
                          .fallback = "0.0001",
                          .least = 0,
                          .excludes_least = true,
                          .binds_weights = false},
                         {.name = "sizes",
                          .type = sizes,
                          .help = "the sizes of populations that lie one after the other in the input",
                          .least = 1,
                          .binds_weights = false}},
          .blocks = {{"output", "the mean rate of all neurons since the start"},
                     {"rates", "the rate of each neuron since the start"},
                     {"populations", "with sizes, the mean rate of each population since the start"},
                     {"now", "the mean rate in this step alone"},
                     {"counts", "the spikes of each neuron so far"}},
          .tasks = {{"count", "adds this step's spikes"}},
          .build = build_firing_rate,
          .traits = {.stops_gradient = always, .binds_weights = false}};
}

}  // namespace ganglion::nodes
