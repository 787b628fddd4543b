#include "nodes/spiking/plastic_synapses.hpp"

#include "base/limits.hpp"
#include "kernels/spiking/plasticity.hpp"
#include "nodes/spiking/connection_blocks.hpp"
#include "tasks/launch.hpp"

namespace ganglion::spiking {
namespace {

class PlasticBuilder {
 public:
  PlasticBuilder(NodeBuilder& builder, const Wiring& wiring, const ConnectionList& list, const SynapseCode& code)
      : builder_(builder), wiring_(wiring), list_(list), code_(code), arrivals_(builder, wiring, 1) {
    const auto count = static_cast<int>(wiring.connections);
    common_ = {.key = builder.add_random_key("key"),
               .weights = builder.own_block("weights"),
               .last_event = builder.add_block("last_event", Role::state, {count}, ElementType::i64),
               .ring = wiring.ring(1),
               .counts = {count, 1}};
    if (code.rests.empty()) return;
    const BlockRef traces = builder.add_block("traces", Role::state, {std::ssize(code.rests), count});
    common_.traces = traces;
    builder.edit(traces).initial = [rests = code.rests, count] {
      Array values = Array::zeros(ElementType::f32, {std::ssize(rests), count});
      for (std::size_t trace = 0; trace < rests.size(); ++trace)
        std::ranges::fill(values.values<float>().subspan(trace * count, count), rests[trace]);
      return std::make_shared<const Array>(std::move(values));
    };
  }

  void build(const BlockRef& pre) {
    builder_.built().io.assertion =
        Assertion{arrivals_.failed_run,
                  "a synapse's output is NaN, or too large for a sum; check 'pre', and keep the weights within bounds"};
    add_arrivals(pre);
    const ConnectionIndex by_unit(list_.post, wiring_.units, list_.pre);
    const BlockRef starts = add_table("unit_starts", by_unit.starts);
    const BlockRef ids = add_table("unit_connections", by_unit.ids);
    add_events("post", 1, starts, ids);
    add_events("reward", 2, starts, ids);
    builder_.add_task("transmit", Stage::latch, tasks::count_run(arrivals_.runs));

    kernels::PictureConnections picture = add_picture(builder_, wiring_, Role::output);
    picture.starts = starts;
    picture.ids = ids;
    picture.ends = builder_.own_block("pre");
    picture.weights = builder_.own_block("weights");
    builder_.add_task("transmit", Stage::latch, tasks::launch(picture, builder_.own_block("matrix")));
  }

 private:
  BlockRef add_table(const std::string& name, const std::vector<int>& values) {
    return add_wiring(builder_, name, std::ssize(values), ElementType::i32,
                      [array = array_of(values)] { return array; });
  }

  // Adds the blocks for the spikes of `history`, and points `run` at them.
  kernels::MarkSpikes add_history(const std::string& event, Role role, kernels::RunSynapses& run) {
    const kernels::SpikeHistory& history = run.history;
    const Shape shape{history.slots, history.neurons};
    limits::require_memory(element_count(shape) * sizeof(float), "the spikes on their way");
    const BlockRef bits = builder_.add_block(event + "_bits", role,
                                             {history.slots, kernels::words_for(history.neurons)}, ElementType::i32);
    const BlockRef values = builder_.add_block(event + "_values", role, shape);
    run.bits = bits;
    run.values = values;
    return {.runs = arrivals_.runs, .bits = bits, .values = values, .history = history};
  }

  void add_code(const std::string& event, Stage stage, kernels::RunSynapses run, std::int64_t lists) {
    constexpr int cost = 8;  // of a plastic synapse, in static ones
    const EventCode& code = code_.events.at(event);
    const auto add_numbers = [&](const std::string& name, const ScalarCode& each) {
      return builder_.add_constant(name, array_of(std::vector<float>(each.numbers.begin(), each.numbers.end())));
    };
    run.sharing = Wiring::sharing(std::int64_t{run.counts.delays} * kernels::words_for(run.history.neurons),
                                  wiring_.connections / lists);
    kernels::RunSynapses fixed = run;
    run.program = code.learning.program;
    run.numbers = add_numbers(event + "_numbers", code.learning);
    fixed.program = code.fixed.program;
    fixed.numbers = add_numbers(event + "_fixed_numbers", code.fixed);
    builder_.add_task("transmit", stage,
                      [run, fixed, learns = builder_.properties().boolean("learn"),
                       columns = wiring_.columns_for(run.sharing, cost)](Commands& commands) {
                        commands.launch(learns && commands.adapts() ? run : fixed, run.sharing.teams, columns);
                      });
  }

  void add_arrivals(const BlockRef& pre) {
    kernels::RunSynapses run = common_;
    std::vector<int> targets;
    for (std::size_t id = 0; id < list_.pre.size(); ++id)
      targets.push_back(run.ring.target(list_.post[id], list_.delay[id]));
    const ConnectionIndex by_neuron(list_.pre, wiring_.neurons, targets);
    std::vector<int> sorted;
    std::vector<int> delays = list_.delay;
    for (const int id : by_neuron.ids) sorted.push_back(targets[id]);
    std::ranges::sort(delays);
    delays.erase(std::unique(delays.begin(), delays.end()), delays.end());

    run.now = arrivals_.runs;
    run.starts = add_table("starts", by_neuron.starts);
    run.ids = add_table("connections", by_neuron.ids);
    run.targets = add_table("targets", sorted);
    run.delays = add_table("distinct_delays", delays);
    run.coarse = arrivals_.coarse;
    run.fine = arrivals_.fine;
    run.failed_run = arrivals_.failed_run;
    run.history = {wiring_.longest_delay, 1, wiring_.neurons, wiring_.first_neuron, wiring_.end_neuron};
    run.counts.delays = static_cast<int>(delays.size());
    kernels::MarkSpikes mark = add_history("pre", Role::state, run);
    mark.spikes = pre;
    const BlockRef output = builder_.own_block("output");
    add_code("pre", Stage::forward, run, std::int64_t{wiring_.end_neuron - wiring_.first_neuron} * run.counts.delays);
    builder_.add_task(
        "transmit", Stage::forward,
        tasks::launch(kernels::TakeArrivals{arrivals_.coarse, arrivals_.fine, {}, arrivals_.runs, output, run.ring},
                      output));
    builder_.add_task("transmit", Stage::latch, tasks::launch(mark, pre));
  }

  void add_events(const std::string& event, int port, const BlockRef& starts, const BlockRef& ids) {
    const BlockRef input = builder_.gradientless_input(port);
    if (!code_.events.contains(event)) return;
    if (!input) builder_.refuse_property("on_" + event, fmt::format("'on_{0}' needs a wire at the port '{0}'", event));
    if (input.size() != wiring_.units && (input.size() != 1 || event == "post")) {
      builder_.refuse_input(port, fmt::format("'{}' needs {} for each of the {} units, and has the shape {}", event,
                                              event == "post" ? "a value" : "one value, or one", wiring_.units,
                                              shape_text(input.shape())));
    }
    const BlockRef now = builder_.add_block(event + "_run", Role::scratch, {1}, ElementType::i64);
    kernels::RunSynapses run = common_;
    run.now = now;
    run.starts = starts;
    run.ids = ids;
    run.history = {1, 1, wiring_.units, 0, wiring_.units};
    kernels::MarkSpikes mark = add_history(event, Role::scratch, run);
    mark.now = now;
    builder_.add_task("transmit", Stage::latch, [mark, input](Commands& commands) {
      kernels::MarkSpikes own = mark;
      own.spikes = commands.view(input.reshaped({1, input.size()}));
      commands.launch(own, Shape{1, mark.history.neurons});
    });
    add_code(event, Stage::latch, run, wiring_.units);
  }

  NodeBuilder& builder_;
  const Wiring& wiring_;
  const ConnectionList& list_;
  const SynapseCode& code_;
  Arrivals arrivals_;
  kernels::RunSynapses common_{};
};

}  // namespace

void add_plastic_synapses(NodeBuilder& builder, const BlockRef& pre, Wiring wiring, const ConnectionList& list,
                          const SynapseCode& code) {
  list.describe(wiring);
  // Weights that start small may grow.
  wiring.largest_weight = std::max(wiring.largest_weight, 1.0F);
  PlasticBuilder(builder, wiring, list, code).build(pre);
}

}  // namespace ganglion::spiking
