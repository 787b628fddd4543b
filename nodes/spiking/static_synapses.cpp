#include "nodes/spiking/static_synapses.hpp"

#include "base/text.hpp"
#include "nodes/spiking/connection_blocks.hpp"
#include "tasks/launch.hpp"

namespace ganglion::spiking {
namespace {

using SetUpConnections = std::function<void(Wiring&, NodeSetup&)>;

Array scales_of(const Wiring& wiring) {
  const kernels::FixedPoint fixed = wiring.ring(1).fixed;
  return Array::of_floats({2}, std::array{fixed.scale, fixed.fine_scale});
}

// Sums that were on their way under other weights, as in a checkpoint, may be in other units.
void convert_arrivals(const Arrivals& arrivals, const BlockRef& scales, const Wiring& wiring, Memory& memory) {
  const Array given = memory.read(scales.id());
  if (given == scales_of(wiring)) return;
  const kernels::FixedPoint before{given.values<float>()[0], given.values<float>()[1]};
  const kernels::FixedPoint now = wiring.ring(1).fixed;
  Array coarse = memory.read(arrivals.coarse.id());
  Array fine = memory.read(arrivals.fine.id());
  for (std::int64_t cell = 0; cell < element_count(coarse.shape); ++cell) {
    kernels::Long whole = coarse.values<std::int64_t>()[cell];
    kernels::Long rest = fine.values<std::int64_t>()[cell];
    const float term = (whole % 2 == 0 ? before.sum(whole) : before.sum(whole, rest)) * now.scale;
    if (!(std::abs(term) < 0x1p62F))
      refuse("the spikes in '{}' are too large beside the new weights; load the checkpoint instead of resuming it",
             memory.blocks()[arrivals.coarse.id()].address);
    whole = rest = 0;
    now.add(term, whole, rest);
    coarse.values<std::int64_t>()[cell] = whole;
    fine.values<std::int64_t>()[cell] = rest;
  }
  memory.write(arrivals.coarse.id(), coarse);
  memory.write(arrivals.fine.id(), fine);
  memory.write(scales.id(), scales_of(wiring));
}

void add_transmission(NodeBuilder& builder, const BlockRef& pre, const Wiring& estimate, const ConnectionBlocks& blocks,
                      const SetUpConnections& set_up) {
  const auto wiring = std::make_shared<Wiring>(estimate);
  const BlockRef output = builder.own_block("output");
  const Arrivals arrivals(builder, estimate, estimate.longest_delay);
  const BlockRef now = builder.add_block("now", Role::scratch, {1}, ElementType::i64);
  const BlockRef bits = builder.add_block("spike_bits", Role::scratch,
                                          {estimate.batch, kernels::words_for(estimate.neurons)}, ElementType::i32);
  const BlockRef values = builder.add_block("spike_values", Role::scratch, pre.shape());
  const BlockRef common_weights = add_wiring(builder, "common_weights", estimate.neurons, ElementType::f32);
  BlockRef is_empty;
  if (estimate.reaches_few_units()) {
    is_empty = builder.add_block("is_empty", Role::scratch, arrivals.coarse.shape(), ElementType::u8);
    builder.edit(arrivals.coarse).summary = is_empty.id();
  }
  builder.built().io.assertion = Assertion{
      arrivals.failed_run,
      fmt::format("'pre' holds a NaN or a value beyond ±{}, which no sum has room for; if that is meant, scale it down "
                  "and the weights up",
                  with_commas(static_cast<std::int64_t>(estimate.largest_spike())))};

  builder.add_task("transmit", Stage::forward, [=](Commands& commands) {
    commands.launch(kernels::TakeArrivals{arrivals.coarse, arrivals.fine, is_empty, arrivals.runs, output,
                                          wiring->ring(wiring->longest_delay)},
                    output);
  });
  builder.add_task("transmit", Stage::latch, [=](Commands& commands) {
    const Wiring& own = *wiring;
    const kernels::SpikeHistory history{
        1, own.batch, own.neurons, own.first_neuron, own.end_neuron, own.largest_spike()};
    const kernels::Sharing sharing =
        Wiring::sharing(bits.size(), estimate.connections / (own.end_neuron - own.first_neuron));
    commands.launch(kernels::MarkSpikes{pre, arrivals.runs, bits, values, arrivals.failed_run, now, history}, pre);
    commands.launch(kernels::DeliverSpikes{bits, values, now, blocks.starts, blocks.targets, blocks.weights,
                                           common_weights, arrivals.coarse, arrivals.fine, is_empty,
                                           own.ring(own.longest_delay), history, sharing, own.shortest_delay},
                    sharing.teams, estimate.columns_for(sharing));
    tasks::count_run(arrivals.runs).execute(commands);
  });

  kernels::PictureConnections picture = add_picture(builder, estimate, Role::constant);
  picture.starts = blocks.starts;
  picture.ends = blocks.targets;
  picture.weights = blocks.weights;
  picture.end_mask = estimate.ring(1).post(-1);
  const BlockRef scales = builder.add_block("in_flight_scales", Role::state, {2});
  builder.edit(scales).initial = [wiring] { return std::make_shared<const Array>(scales_of(*wiring)); };
  builder.built().adopt_state = [=](Memory& memory) { convert_arrivals(arrivals, scales, *wiring, memory); };
  builder.built().setup = [=, matrix = builder.own_block("matrix")](NodeSetup& setup) {
    Wiring drawn = estimate;
    set_up(drawn, setup);
    *wiring = drawn;
    setup.block(arrivals.coarse).shape = setup.block(arrivals.fine).shape =
        Arrivals::shape_for(drawn, drawn.longest_delay, setup.memory().device().free_bytes());
    if (is_empty) setup.block(is_empty).shape = setup.block(arrivals.coarse).shape;
    run_once(setup.memory(), [&](Commands& commands) {
      commands.launch(kernels::FindCommonWeights{blocks.starts, blocks.weights, common_weights}, drawn.neurons, 1);
      commands.launch(picture, matrix);
    });
  };
}

}  // namespace

void add_listed_synapses(NodeBuilder& builder, const BlockRef& pre, Wiring wiring, const ConnectionList& list) {
  list.describe(wiring);
  const ConnectionIndex index(list.pre, wiring.neurons, list.post);
  const kernels::Ring ring = wiring.ring(1);
  std::vector<int> targets;
  std::vector<float> weights;
  for (const int id : index.ids) {
    targets.push_back(ring.target(list.post[id], list.delay[id]));
    weights.push_back(list.weights[id]);
  }
  const auto add = [&](const char* name, const std::shared_ptr<const Array>& values) {
    return add_wiring(builder, name, values->shape[0], values->type, [values] { return values; });
  };
  add_transmission(builder, pre, wiring,
                   {add("starts", array_of(index.starts)), add("targets", array_of(targets)),
                    add("sorted_weights", array_of(weights))},
                   [](Wiring& /*wiring*/, NodeSetup& /*setup*/) {});
}

void add_drawn_synapses(NodeBuilder& builder, const BlockRef& pre, Wiring wiring, std::vector<Projection> projections) {
  estimate_connections(projections, wiring);
  const auto shared = std::make_shared<const std::vector<Projection>>(std::move(projections));
  const ConnectionBlocks blocks{add_wiring(builder, "starts", wiring.neurons + 1, ElementType::i32),
                                add_wiring(builder, "targets", wiring.connections, ElementType::i32),
                                add_wiring(builder, "weights", wiring.connections, ElementType::f32)};
  // No step needs these three, so they are drawn again for whoever asks.
  std::vector<BlockRef> lists;
  for (const auto& [name, member] :
       {std::pair("pre", &ConnectionList::pre), {"post", &ConnectionList::post}, {"delay", &ConnectionList::delay}}) {
    lists.push_back(add_wiring(builder, name, wiring.connections, ElementType::i32, [shared, wiring, own = member] {
      return array_of(draw_on_host(*shared, wiring).*own);
    }));
  }
  add_transmission(builder, pre, wiring, blocks, [=](Wiring& drawn, NodeSetup& setup) {
    draw_connections(*shared, blocks, drawn, setup);
    for (const BlockRef& list : lists) setup.block(list).shape = setup.block(blocks.weights).shape;
  });
}

}  // namespace ganglion::spiking
