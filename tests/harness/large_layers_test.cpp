// Whole networks of odd sizes, which are large enough for bands, tiles of attention, bf16 and groups of rows.
#include <fmt/core.h>

#include <algorithm>

#include "engine/compiler/passes/adaptation.hpp"
#include "engine/ir/scheduler.hpp"
#include "tests/harness/outcome.hpp"

#ifdef GANGLION_HAS_CUDA
#include "engine/cuda/codegen/fused_source.hpp"
#include "engine/cuda/compiler.hpp"
#endif

namespace ganglion::test {
namespace {

constexpr int large_steps = 3;
const BackendRequest as_recorded{.device = DeviceKind::cpu, .passes = {.fuse = false}};
const BackendRequest fused_on_gpu{.device = DeviceKind::cuda, .executor = ExecutorKind::graph};

Trial on_images(const char* name, int batch, const std::string& shape, const std::string& nodes) {
  return {{.name = name,
           .nodes = nodes + ", it: {type: Pooling, kind: average, global: true, inputs: last}",
           .network = "rate: 0.05",
           .data = "shape: " + shape + ", random_targets: [3]",
           .has_stem = false},
          {batch, 0}};
}

Trial residual_network(const char* name, int batch, const std::string& shape, int filters) {
  return on_images(
      name, batch, shape,
      fmt::format("a: {{type: Convolution, filters: {0}, size: 3, padding: 1, use_bias: false, inputs: data}},"
                  "an: {{type: BatchNorm, activation: silu, inputs: a}},"
                  "b: {{type: Convolution, filters: {0}, size: 3, padding: 1, use_bias: false, inputs: an}},"
                  "bn: {{type: BatchNorm, inputs: b}}, sum: {{type: Join, operation: add, inputs: [bn, an]}},"
                  "c: {{type: Activation, activation: tanh, inputs: sum}},"
                  "d: {{type: Convolution, filters: {1}, size: 3, stride: 2, padding: 1, inputs: c}},"
                  "e: {{type: Convolution, filters: {1}, size: 1, stride: 2, activation: tanh, inputs: c}},"
                  "last: {{type: Join, operation: multiply, inputs: [d, e]}}",
                  filters, 2 * filters));
}

Trial transformer(const char* name, int batch, int steps, int heads, int width, const char* more) {
  const char* length = contains(more, "length") ? ", length: count" : "";
  return {
      {.name = name,
       .nodes = fmt::format("wide: {{type: Dense, units: {}, inputs: data}},"
                            "block: {{type: TransformerBlock, heads: {}, hidden: {}, {}}},"
                            "it: {{type: RMSNorm, inputs: block}}, head: {{type: Dense, units: 3, inputs: it}},"
                            "loss: {{type: Loss, inputs: {{input: head, target: data.targets{}}}}}",
                            width, heads, 2 * width + 8, more, length),
       .network = "rate: 0.005",
       .data = fmt::format("shape: [{0}, 5], random_targets: [{0}, 3]", steps),
       .sources = fmt::format("count: {{type: Random, shape: [BATCH, 1], distribution: integer, high: {}}}", steps + 1),
       .has_stem = false},
      {batch, 0}};
}

Trial recurrent_network(const char* name, int batch, const std::string& layer) {
  return {{.name = name,
           .nodes = "it: {" + layer + ", inputs: data}",
           .network = "rate: 0.01",
           .data = "shape: [7, 5], random_targets: [7, 3]",
           .has_stem = false},
          {batch, 0}};
}

std::vector<Trial> large_networks() {
  return {
      residual_network("narrow_residual", 37, "[3, 17, 13]", 12),
      residual_network("odd_residual", 19, "[1, 15, 22]", 21),
      residual_network("residual_in_pairs", 21, "[2, 13, 16]", 40),
      residual_network("wide_residual", 41, "[2, 24, 23]", 72),
      on_images("depthwise", 23, "[3, 19, 14]",
                "a: {type: Convolution, filters: 35, size: 2, activation: tanh, inputs: data},"
                "b: {type: Convolution, filters: 35, groups: 35, size: 5, padding: 2, activation: tanh, inputs: a},"
                "c: {type: Convolution, filters: 136, size: 1, use_bias: false, inputs: b},"
                "d: {type: BatchNorm, activation: gelu, inputs: c},"
                "last: {type: Convolution, filters: 136, groups: 136, size: 3, stride: 2, padding: 1, inputs: d}"),
      on_images(
          "strided_and_pooled", 11, "[3, 31, 26]",
          "a: {type: Convolution, filters: 6, size: [5, 4], stride: [3, 2], dilation: [1, 2], padding: [2, 1, 0, 3],"
          "    activation: tanh, inputs: data},"
          "b: {type: TransposedConvolution, filters: 20, size: 4, stride: [2, 3], dilation: [2, 1], inputs: a},"
          "c: {type: Expression, formula: 'x * sigmoid(x)', inputs: b},"
          "d: {type: Pooling, kind: average, size: 3, stride: 2, padding: 1, inputs: c},"
          "e: {type: Dropout, rate: 0.2, inputs: d}, last: {type: Convolution, filters: 20, size: 3, inputs: e}"),
      {{.name = "table",
        .nodes = "a: {type: Dense, units: 70, use_bias: false, inputs: data}, b: {type: BatchNorm, activation: tanh, "
                 "inputs: a},"
                 "c: {type: Dense, units: 300, use_bias: false, inputs: b}, d: {type: BatchNorm, activation: elu, "
                 "inputs: c},"
                 "it: {type: LayerNorm, inputs: d}",
        .network = "rate: 0.002",
        .has_stem = false},
       {300, 0}},
      transformer("causal", 13, 200, 3, 192, "causal: true, inputs: wide"),
      transformer("padded", 9, 131, 5, 200, "rotary: true, inputs: {x: wide, length: count}"),
      transformer("odd_heads", 5, 70, 3, 39, "causal: true, inputs: {x: wide, length: count}"),
      transformer("wide_head", 3, 75, 1, 136, "causal: true, inputs: wide"),
      {{.name = "long_context",
        .nodes = "a: {type: Dense, units: 64, inputs: data}, b: {type: Dense, units: 64, inputs: long},"
                 "it: {type: Attention, heads: 4, inputs: [a, b]}",
        .network = "rate: 0.01",
        .data = "shape: [67, 5], random_targets: [67, 3]",
        .sources = "long: {type: Random, shape: [BATCH, 290, 7], distribution: normal}",
        .has_stem = false},
       {31, 0}},
      recurrent_network("gru_in_clusters", 27, "type: GRU, cells: 250"),
      recurrent_network("lstm_on_the_grid", 30, "type: LSTM, cells: 515, peepholes: true"),
      recurrent_network("lstm_in_tall_groups", 41, "type: LSTM, cells: 600"),
      {{.name = "padded_lstm_in_clusters",
        .nodes = "it: {type: LSTM, cells: 250, stateful: true, inputs: {input: data, length: count}},"
                 "head: {type: Dense, units: 3, inputs: it},"
                 "loss: {type: Loss, inputs: {input: head, target: data.targets, length: count}}",
        .network = "rate: 0.01",
        .data = "shape: [7, 5], random_targets: [7, 3]",
        .sources = "count: {type: Random, shape: [BATCH, 1], distribution: integer, high: 9}",
        .has_stem = false},
       {27, 0}},
      recurrent_network("rnn_of_one_row", 1, "type: RNN, cells: 1111"),
  };
}

class LargeNetwork : public testing::TestWithParam<Trial> {};

TEST_P(LargeNetwork, CpuMatchesTheRecordedStep) {
  const std::string project = GetParam().project();
  const Outcome watched = run(project, {.backend = on_cpu, .guard_blocks = true}, {large_steps});
  expect_close(run(project, {.backend = as_recorded}, {large_steps}), watched, 1e-3);
  expect_identical(watched, run(project, {.backend = on_cpu, .observe_outputs = false}, {1, large_steps - 1}));
}

// TF32 keeps 10 bits of each factor, and bf16 keeps 7 of each stored value.
TEST_P(LargeNetwork, GpuMatchesCpuWhateverIsObserved) {
  SKIP_WITHOUT_GPU();
  const Outcome expected = run(GetParam().project(), {.backend = on_cpu}, {large_steps});
  for (const auto& [precision, tolerance] : {std::pair{"fp32", 1e-3}, {"tf32", 1e-2}, {"bf16", 5e-2}}) {
    SCOPED_TRACE(precision);
    const std::string project = GetParam().project(precision);
    const Outcome watched =
        run(project, {.backend = fused_on_gpu, .tracked = {{"net/it.output", 4}}, .guard_blocks = true},
            {1, large_steps - 1});
    expect_close(expected, watched, tolerance);
    expect_identical(watched, run(project, {.backend = fused_on_gpu, .observe_outputs = false}, {large_steps}));
  }
}

INSTANTIATE_TEST_SUITE_P(Networks, LargeNetwork, testing::ValuesIn(large_networks()), TrialName());

struct PlanForHopper {
  Model model;
  Plan plan;

  PlanForHopper(const Trial& trial, const char* precision) : model(model_of(trial.project(precision))) {
    const Target target{model.graph.precision, {8, 227 * 1024, 132}};
    Program program = record_step(model, Purpose::run, Convolvers::own);
    adapt_to_device(program, model.blocks, {}, target);
    plan = make_plan(program, model.blocks, {}, {}, target);
  }

  std::ptrdiff_t count(const std::function<bool(const Job&)>& has_it) const {
    std::ptrdiff_t total = 0;
    for_each_job(plan.phases, [&](const Job& job) { total += has_it(job) ? 1 : 0; });
    return total;
  }

  // Whether any command writes the block of this address to memory.
  bool stores(const std::string& address) const {
    return count([&](const Job& job) {
             return std::ranges::any_of(job.commands, [&](const Command& command) {
               return std::ranges::any_of(command.operands, [&](const Operand& operand) {
                 return operand.writes() && model.blocks[operand.block].address == address &&
                        !job.unstored.contains(operand.block);
               });
             });
           }) > 0;
  }
};

Trial large_network(const std::string& name) {
  const std::vector<Trial> all = large_networks();
  return *std::ranges::find(all, name, [](const Trial& trial) { return trial.subject.name; });
}

TEST(Plan, AResidualNetworkKeepsItsChannelsLastAndSumsThemInItsConvolutions) {
  const PlanForHopper planned(large_network("narrow_residual"), "tf32");
  EXPECT_TRUE(planned.stores("net/b.output (channels last)"));
  for (const char* unneeded : {"net/b.output", "net/b.patches", "net/bn.output (channels last)", "net/c.output_delta"})
    EXPECT_FALSE(planned.stores(unneeded)) << unneeded;
  EXPECT_EQ(planned.count([](const Job& job) {
    return job.commands.front().convolve() != nullptr && job.commands.back().band_sum() != nullptr;
  }),
            4);
}

TEST(Plan, Bf16HoldsActivationsButNeitherWeightsNorWhatALossReads) {
  const PlanForHopper planned(large_network("causal"), "bf16");
  for (const char* stored : {"net/block/up.output (bf16)", "net/block/attend.queries_delta (bf16)",
                             "net/block/up.weights", "net/block/up.weights_delta", "net/it.output"})
    EXPECT_TRUE(planned.stores(stored)) << stored;
  EXPECT_FALSE(planned.stores("net/block/up.output"));
}

TEST(Plan, LargeRecurrencesShareTheirProductsInGroups) {
  for (const char* name : {"gru_in_clusters", "lstm_on_the_grid", "lstm_in_tall_groups", "rnn_of_one_row"}) {
    const auto has_groups = [](const Job& job) { return job.groups.has_value(); };
    EXPECT_EQ(PlanForHopper(large_network(name), "tf32").count(has_groups), 2) << name;
    EXPECT_EQ(PlanForHopper(large_network(name), "fp32").count(has_groups), 0) << name;
  }
}

#ifdef GANGLION_HAS_CUDA
TEST(FusedSource, OfLargeLayersCompiles) {
  SKIP_WITHOUT_CUDA_PART(cuda::why_no_compiler());
  for (const auto& [name, precision, architecture] : {std::tuple{"depthwise", "bf16", 80},
                                                      {"causal", "bf16", 86},
                                                      {"odd_heads", "tf32", 75},
                                                      {"gru_in_clusters", "tf32", 90}}) {
    const PlanForHopper planned(large_network(name), precision);
    const cuda::Module module = cuda::write_fused_source(planned.plan, planned.model.blocks).module;
    EXPECT_TRUE(cuda::compile(module, architecture).starts_with("\177ELF")) << name;
  }
}
#endif

// One pass over the values would lose the variance in the square of the mean.
TEST(Harness, ABatchNormKeepsItsDigitsFarFromZero) {
  for (const DeviceKind device : {DeviceKind::cpu, DeviceKind::cuda}) {
    if (device == DeviceKind::cuda && !why_no_gpu().empty()) continue;
    const auto simulation = simulate(
        "nodes: {far: {type: Random, shape: [5000, 6], low: 9999, high: 10001}, net: {type: Network, nodes: {"
        "  norm: {type: BatchNorm, momentum: 1, inputs: far}, loss: {type: Loss, inputs: [norm, far]}}}}",
        {.backend = {.device = device}});
    simulation->run(1);
    for (const float variance : floats(*simulation, "net/norm.variance")) EXPECT_NEAR(variance, 1.0 / 3, 0.02);
  }
}

}  // namespace
}  // namespace ganglion::test
