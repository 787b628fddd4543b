// Synapses against a plain sum over their lists, in networks that take each way through the executors.
#include <fmt/format.h>

#include <cmath>

#include <numeric>
#include "tests/harness/outcome.hpp"

namespace ganglion::test {
namespace {

struct SpikingNetwork {
  std::string name;
  int batch;
  int neurons;
  double rate;                        // the chance of a spike from outside
  std::vector<std::string> synapses;  // the keys of each node; those onto as many units feed back
  int thread_blocks;                  // at least, of the resident kernel
  std::string value = "1";            // of a spike

  // No operation rounds, so every device has to give the same spikes.
  std::string project() const {
    std::string text = "seed: 5\nnodes:\n";
    std::string inputs;
    std::string sum = "0";
    for (std::size_t index = 0; index < synapses.size(); ++index) {
      const bool feeds_back = !synapses[index].starts_with("units");
      text += fmt::format("  syn{}: {{type: Synapses, batch: {}, inputs: cells.value, {}{}}}\n", index, batch,
                          feeds_back ? fmt::format("units: {}, ", neurons) : "", synapses[index]);
      if (!feeds_back) continue;
      inputs += fmt::format("x{0}: syn{0}, ", index);
      sum = fmt::format("max({}, x{})", sum, index);
    }
    return text + fmt::format(R"(  rate: {{type: FiringRate, inputs: cells}}
  cells:
    type: Equations
    batch: {}
    inputs: {{{}}}
    state: {{wait: {{shape: [{}]}}}}
    code: |
      spikes = uniform(wait) < {} * (1 + ({} > 0)) and wait < 1
      wait = where(spikes, 2, wait - 1)
      value = spikes * {}
    outputs: [spikes, value]
)",
                              batch, inputs, neurons, rate, sum, value);
  }
};

std::vector<SpikingNetwork> spiking_networks() {
  const std::string mixed = "weight: normal(), delay: 1 + floor(9 * uniform())";
  return {
      {"tiny", 1, 5, 0.3, {"count: 40, " + mixed}, 1},
      {"one_unit", 1, 700, 0.05, {"units: 1, probability: 0.9, " + mixed}, 1},
      {"two_kinds",
       1,
       4001,
       0.002,
       {"from: [0, 3200], probability: 0.01", "from: [3200, 4001], in_degree: 9, weight: -3"},
       2},
      {"bursts", 1, 3000, 0.9, {"in_degree: 5, " + mixed}, 2},
      {"long_window", 1, 20011, 0.004, {"in_degree: 20, weight: normal(), delay: 7 + floor(5 * uniform())"}, 9},
      {"longest_window", 1, 600, 0.05, {"probability: 0.1, weight: normal(), delay: 35"}, 1},
      {"ring_in_memory",
       1,
       30000,
       0.003,
       {"count: 300000, weight: normal(), delay: 1 + floor(150 * uniform() ** 4)"},
       9},
      {"small_batch", 3, 2500, 0.01, {"probability: 0.01, weight: normal(), delay: 2 + floor(3 * uniform())"}, 2},
      {"tall_batch", 301, 37, 0.05, {"probability: 0.4, " + mixed}, 2},
      {"any_sizes",
       1,
       5000,
       0.01,
       {"in_degree: 8, weight: 1e-9 * normal() * 2 ** floor(-30 * uniform()), delay: 3"},
       2,
       "(uniform(wait) - 0.5) * 64"},
      {"fan_out", 1, 9, 0.2, {"units: 30000, probability: 0.2, " + mixed}, 2},
      {"five_nodes",
       1,
       40000,
       0.002,
       {"in_degree: 3", "count: 90000, delay: 4", "one_to_one: true, delay: 2", "units: 3, probability: 0.5, " + mixed,
        "units: 777, probability: 'distance < 3', from: [0, 900], weight: i - j"},
       9}};
}

std::vector<int> whole_numbers(Simulation& simulation, const std::string& address) {
  const Array array = simulation.read(address);
  return {array.values<int>().begin(), array.values<int>().end()};
}

constexpr int spiking_steps = 48;

void expect_sums(Simulation& simulation, const std::string& node, const Array& values, const Array& outputs,
                 int batch) {
  const std::vector<int> pre = whole_numbers(simulation, node + ".pre");
  const std::vector<int> post = whole_numbers(simulation, node + ".post");
  const std::vector<int> delay = whole_numbers(simulation, node + ".delay");
  const std::vector<float> weights = floats(simulation, node + ".weights");
  const std::int64_t neurons = values.shape[1] / batch;
  const std::int64_t units = outputs.shape[1] / batch;
  std::vector<double> sums(element_count(outputs.shape));
  const float* value = values.values<float>().data();
  std::int64_t events = 0;
  for (std::int64_t line = 0; line < spiking_steps * batch; ++line) {
    for (std::size_t id = 0; id < pre.size(); ++id) {
      const float spike = value[line * neurons + pre[id]];
      if (spike == 0 || line / batch + delay[id] >= spiking_steps) continue;
      sums[(line + std::int64_t{delay[id]} * batch) * units + post[id]] += weights[id] * spike;
      ++events;
    }
  }
  EXPECT_GT(events, 30) << node;
  const double resolution = std::ldexp(std::max(std::ranges::max(weights), -std::ranges::min(weights)), -52);
  const float* output = outputs.values<float>().data();
  for (std::size_t i = 0; i < sums.size(); ++i) {
    if (std::abs(output[i] - sums[i]) <= 6e-8 * std::abs(sums[i]) + resolution) continue;
    FAIL() << node << " gives " << output[i] << " for " << sums[i] << " in step " << i / outputs.shape[1] << " at "
           << i % outputs.shape[1];
  }
}

void expect_right_synapses(const SpikingNetwork& network, const BackendRequest& backend) {
  SimulationOptions options{.backend = backend, .tracked = {{"cells.value"}, {"cells.spikes"}}, .guard_blocks = true};
  options.tracked[1].as_spikes = true;
  for (std::size_t index = 0; index < network.synapses.size(); ++index)
    options.tracked.emplace_back(fmt::format("syn{}.output", index));
  const auto simulation = simulate(network.project(), options);
  std::vector<Array> blocks(options.tracked.size());
  std::vector<Spike> spikes;
  for (const int steps : {1, 4, spiking_steps - 5}) {
    simulation->run(steps, [&](const Trace& trace) {
      for (std::size_t index = 0; index < blocks.size(); ++index) {
        blocks[index].shape = {spiking_steps, trace.blocks[index].shape[1]};
        blocks[index].bytes.insert(blocks[index].bytes.end(), trace.blocks[index].bytes.begin(),
                                   trace.blocks[index].bytes.end());
      }
      for (const Spike spike : trace.spikes[1])
        spikes.push_back({spike.step + static_cast<int>(trace.first_step) - 1, spike.index});
      EXPECT_EQ(trace.bad_steps[1], 0);
    });
  }
  EXPECT_EQ(simulation->damaged_blocks(), std::vector<std::string>{});
  for (std::size_t index = 0; index < network.synapses.size(); ++index)
    expect_sums(*simulation, fmt::format("syn{}", index), blocks[0], blocks[2 + index], network.batch);

  std::vector<Spike> expected;
  const int width = network.batch * network.neurons;
  for (int i = 0; const float value : blocks[0].values<float>()) {
    if (value != 0) expected.push_back({i / width, i % width});
    ++i;
  }
  EXPECT_TRUE(spikes == expected);
  const double hertz = static_cast<double>(expected.size()) / width / spiking_steps * 1e4;
  EXPECT_NEAR(floats(*simulation, "rate.output")[0], hertz, 1e-5 * hertz);
}

Blocks state_after(const SpikingNetwork& network, const BackendRequest& backend, const std::vector<int>& launches) {
  const auto simulation = simulate(network.project(), {.backend = backend, .observe_outputs = false});
  for (const int steps : launches) simulation->run(steps);
  Blocks state;
  for (const Block& block : simulation->model().blocks) {
    if (block.is_carried()) state[block.address] = simulation->read(block.address);
  }
  return state;
}

class StaticSynapses : public testing::TestWithParam<SpikingNetwork> {};

TEST_P(StaticSynapses, SumWhatArrives) { expect_right_synapses(GetParam(), on_cpu); }

TEST_P(StaticSynapses, ShareOutTheirTargetsOnTheChip) {
  const auto simulation =
      simulate(GetParam().project(),
               {.backend = {.device = DeviceKind::cuda, .executor = ExecutorKind::resident, .may_assume_gpu = true}});
  const resident::Residence& residence = *simulation->plan().residence;
  EXPECT_GE(residence.thread_blocks, GetParam().thread_blocks);
  EXPECT_EQ(residence.routes.size(), GetParam().synapses.size());
  const bool has_large_ring = GetParam().name == "ring_in_memory" || GetParam().name == "fan_out";
  EXPECT_NE(residence.routes[0].ring_offset.has_value(), has_large_ring);
}

TEST_P(StaticSynapses, GpuSumsWhatArrives) {
  SKIP_WITHOUT_GPU();
  for (const ExecutorKind executor : {ExecutorKind::stepwise, ExecutorKind::graph, ExecutorKind::resident}) {
    SCOPED_TRACE(name_of(executor));
    expect_right_synapses(GetParam(), {DeviceKind::cuda, executor});
  }
}

// A letter that is overwritten too early shows only now and then.
TEST_P(StaticSynapses, GpuGivesTheBitsOfTheCpu) {
  SKIP_WITHOUT_GPU();
  const Blocks expected = state_after(GetParam(), on_cpu, {1500});
  for (const ExecutorKind executor : {ExecutorKind::graph, ExecutorKind::resident}) {
    const Blocks found = state_after(GetParam(), {DeviceKind::cuda, executor}, {701, 1, 798});
    for (const auto& [address, values] : expected)
      EXPECT_TRUE(found.at(address) == values) << address << " on " << name_of(executor);
  }
}

INSTANTIATE_TEST_SUITE_P(Spiking, StaticSynapses, testing::ValuesIn(spiking_networks()),
                         [](const testing::TestParamInfo<SpikingNetwork>& info) { return info.param.name; });

// Pair STDP with depression of the output and a reward, event by event in double precision.
void expect_right_plasticity(const BackendRequest& backend, int neurons, int units, const std::string& delay) {
  constexpr int steps = 120;
  const std::string project = fmt::format(R"(
nodes:
  a: {{type: Equations, code: "s = (uniform(zeros([1, {0}])) < 0.1) * 1.5", outputs: [s]}}
  b: {{type: Equations, code: "s = uniform(zeros([1, {1}])) < 0.05", outputs: [s]}}
  c: {{type: Equations, code: "s = (step % 17 == 3) * 0.5", outputs: [s]}}
  syn:
    type: Synapses
    units: {1}
    inputs: {{pre: a, post: b, reward: c}}
    count: {2}
    weight: uniform()
    delay: {3}
    dt: 0.5
    constants: {{up: 0.1}}
    traces: {{early: 10, late: 5, x: {{tau: 20, rest: 1}}, sum: inf}}
    on_pre: output *= x; x *= 0.5; early += up; weight = max(weight - late, 0)
    on_post: late += 0.12; weight += early; sum += elapsed
    on_reward: weight += 0.001 * reward * sum
)",
                                          neurons, units, 12 * neurons, delay);
  const auto simulation =
      simulate(project, {.backend = backend, .tracked = {{"a.s"}, {"b.s"}, {"syn.output"}}, .guard_blocks = true});
  const std::vector<int> pre = whole_numbers(*simulation, "syn.pre");
  const std::vector<int> post = whole_numbers(*simulation, "syn.post");
  const std::vector<int> delays = whole_numbers(*simulation, "syn.delay");
  const std::vector<float> start = floats(*simulation, "syn.weights");
  Trace trace;
  simulation->run(steps, [&](const Trace& each) { trace = each; });
  ASSERT_EQ(trace.steps, steps);
  const std::vector<float> learned = floats(*simulation, "syn.weights");

  std::vector<double> outputs(std::size_t{steps} * units);
  for (std::size_t id = 0; id < pre.size(); ++id) {
    double weight = start[id];
    double early = 0;
    double late = 0;
    double x = 1;
    double sum = 0;
    int last = 0;
    for (int step = 0; step < steps; ++step) {
      const auto catch_up = [&] {
        const double elapsed = 0.5 * (step - std::exchange(last, step));
        early *= std::exp(-elapsed / 10);
        late *= std::exp(-elapsed / 5);
        x = 1 + (x - 1) * std::exp(-elapsed / 20);
        return elapsed;
      };
      if (step >= delays[id] && trace.blocks[0].values<float>()[(step - delays[id]) * neurons + pre[id]] != 0) {
        catch_up();
        outputs[step * units + post[id]] += weight * 1.5 * x;
        x *= 0.5;
        early += 0.1;
        weight = std::max(weight - late, 0.0);
      }
      if (trace.blocks[1].values<float>()[step * units + post[id]] != 0) {
        sum += catch_up();
        late += 0.12;
        weight += early;
      }
      if (step % 17 == 3) {
        catch_up();
        weight += 0.001 * 0.5 * sum;
      }
    }
    ASSERT_NEAR(learned[id], weight, 1e-5) << "of connection " << id;
  }
  for (std::size_t i = 0; i < outputs.size(); ++i)
    ASSERT_NEAR(trace.blocks[2].values<float>()[i], outputs[i], 1e-5 * (1 + outputs[i])) << i;
  EXPECT_EQ(simulation->damaged_blocks(), std::vector<std::string>{});
  const double total = std::accumulate(learned.begin(), learned.end(), 0.0);
  simulation->observe({"syn.matrix"}, {});

  simulation->run(1);
  const std::vector<float> picture = floats(*simulation, "syn.matrix");
  const std::vector<float> now = floats(*simulation, "syn.weights");
  EXPECT_NEAR(std::accumulate(picture.begin(), picture.end(), 0.0), std::accumulate(now.begin(), now.end(), 0.0),
              1e-6 * total);
}

void expect_right_plasticity(const BackendRequest& backend) {
  expect_right_plasticity(backend, 7, 3, "1");
  expect_right_plasticity(backend, 300, 1, "4");
  expect_right_plasticity(backend, 1500, 700, "1 + floor(12 * uniform())");
}

TEST(PlasticSynapses, RunTheirCodeOnEachEvent) { expect_right_plasticity(on_cpu); }

TEST(PlasticSynapses, GpuRunsTheirCodeOnEachEvent) {
  SKIP_WITHOUT_GPU();
  for (const ExecutorKind executor : {ExecutorKind::stepwise, ExecutorKind::graph})
    expect_right_plasticity({DeviceKind::cuda, executor});
}

}  // namespace
}  // namespace ganglion::test
