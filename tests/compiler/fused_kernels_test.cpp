#include <random>

#include "engine/cuda/codegen/fused_source.hpp"
#include "engine/cuda/codegen/printer.hpp"
#include "engine/cuda/codegen/resident_source.hpp"
#include "engine/ir/scheduler.hpp"
#include "tests/compiler/step.hpp"

#ifdef GANGLION_HAS_CUDA
#include "engine/cuda/compiler.hpp"
#endif

namespace ganglion::test {
namespace {

// It has jobs of every kind: planes, products, rows, elements and recurrences.
constexpr const char* every_kind = R"(precision: fp32
nodes:
  images: {type: Dataset, random_rows: 40, shape: [2, 12, 12], random_classes: 70, batch: 19}
  seer:
    type: Network
    optimizer: sgd
    nodes:
      maps: {type: Convolution, filters: 5, size: 3, activation: tanh, inputs: images}
      pool: {type: Pooling, size: 2, inputs: maps}
      hidden: {type: Dense, units: 150, activation: tanh, inputs: pool}
      out: {type: Dense, units: 70, inputs: hidden}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, images.targets]}
  series: {type: Dataset, random_rows: 9, shape: [6, 7], random_classes: 3, random_targets: [6], batch: 3}
  reader:
    type: Network
    optimizer: sgd
    nodes:
      cell: {type: LSTM, cells: 40, inputs: series}
      out: {type: Dense, units: 3, inputs: cell}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, series.targets]}
)";

const cuda::KernelCall& kernel_call(const cuda::Call& call) { return std::get<cuda::KernelCall>(call.what); }

// The values of a block after a step, which starts from small whole numbers, so that every sum is exact.
std::vector<float> after_step(Device& device, const HandMadeStep& step, const Plan& plan, const BlockRef& result) {
  Memory memory(device, step.blocks, true);
  for (BlockId block = 0; block < std::ssize(step.blocks); ++block) {
    std::vector<float> values(step.blocks[block].size());
    std::minstd_rand random(block + 1);
    for (float& value : values) value = static_cast<float>(random() % 9) - 4;
    memory.write_part(block, 0, std::span(values));
  }
  device.prepare(plan, memory, ExecutorKind::graph)->run(1);
  EXPECT_EQ(memory.damaged_blocks(), std::vector<std::string>{});
  return floats(memory.read(result.id()));
}

void expect_as_on_cpu(const HandMadeStep& step, const Plan& plan, const BlockRef& result) {
  expect_near(after_step(*open_cuda(), step, plan, result),
              after_step(*open_cpu(), step, step.plan({result}, {.has_blas = false}), result));
}

TEST(FusedKernels, JobsShareAKernelOnlyIfTheyHaveTheSameThreads) {
  HandMadeStep step;
  std::vector<BlockRef> results;
  for (int job = 0; job < 3; ++job) step.task("clear").clear(results.emplace_back(step.block("x", {1, 1024})));
  Plan plan = step.plan(results);
  EXPECT_EQ(kernel_call(cuda::write_fused_source(plan, step.blocks).closing.at(0)).shape.thread_blocks, 12);

  plan.phases.at(0).at(1).threads = 64;
  const cuda::FusedSource source = cuda::write_fused_source(plan, step.blocks);
  const cuda::Calls& calls = source.closing.at(0).body;
  ASSERT_EQ(calls.size(), 2);
  for (const auto& [index, threads, blocks] : {std::tuple{0, 64, 16}, {1, 256, 8}}) {
    EXPECT_EQ(kernel_call(calls[index]).shape.threads, threads);
    EXPECT_EQ(kernel_call(calls[index]).shape.thread_blocks, blocks);
    EXPECT_EQ(source.module.kernels.at(index).threads(), threads);
  }
}

TEST(FusedKernels, EqualPhasesShareAKernel) {
  HandMadeStep step;
  BlockRef values = step.block("in", {40, 128});
  for (const std::string layer : {"a", "b", "c"}) {
    const BlockRef result = step.block(layer + ".output", {40, 128});
    step.task(layer).gemm({values}, {step.block(layer + ".weights", {128, 128})}, {result}, 40, 128, Access::write);
    values = result;
  }
  const cuda::FusedSource source = cuda::write_fused_source(step.plan({values}), step.blocks);
  EXPECT_EQ(source.closing.size(), 3);
  EXPECT_EQ(source.module.kernels.size(), 1);
}

// A row job whose rows take 64 KB.
struct WideRows : testing::Test, HandMadeStep {
  WideRows() {
    for (int link = 0; link < 4; ++link) chain.push_back(block("link", {3, 4096}));
    for (int link = 0; link < 3; ++link) task("copy").copy(chain[link], chain[link + 1], 3, 4096);
    roomy = plan({chain.back()});
    Job& job = roomy.phases.at(0).at(0);
    job.kind = JobKind::rows;
    job.most_shared_bytes = 64 * 1024;
  }

  std::vector<BlockRef> chain;
  Plan roomy;
};

TEST_F(WideRows, TheLaunchAsksForTheSharedMemoryThatAJobWants) {
  EXPECT_EQ(kernel_call(cuda::write_fused_source(roomy, blocks).closing.at(0)).dynamic_shared_bytes(), 64 * 1024);
  roomy.phases[0][0].most_shared_bytes = 40 * 1024;
  const cuda::KernelCall call = kernel_call(cuda::write_fused_source(roomy, blocks).closing.at(0));
  EXPECT_EQ(call.shape.shared_bytes, 32 * 1024);
  EXPECT_EQ(call.dynamic_shared_bytes(), 0);
}

TEST_F(WideRows, GpuMatchesCpu) {
  SKIP_WITHOUT_GPU();
  expect_as_on_cpu(*this, roomy, chain.back());
}

// Products that are too deep for an element kernel, and a copy of their results. Each b serves two of them.
struct BatchOfProducts : HandMadeStep {
  BatchOfProducts(int rows, int depth, bool transposes) : result(block("result", {2 * 3 * rows, 21})) {
    const TensorView a(block("a", {2, 3, rows, depth}));
    const TensorView b(block("b", transposes ? Shape{3, 21, depth} : Shape{3, depth, 21}));
    const BlockRef sums = block("sums", {2 * 3 * rows, 21});
    task("multiply")
        .product(a, transposes ? b.transposed() : b, TensorView(sums).reshaped({2, 3, rows, 21}), Access::write);
    task("copy").copy(sums, result, 2 * 3 * rows, 21);
  }

  BlockRef result;
};

TEST(FusedKernels, ABatchOfProductsJoinsWhatFollowsIt) {
  const BatchOfProducts step(19, 100, false);
  const Plan plan = step.plan({step.result});
  EXPECT_EQ(tasks_in(plan.phases), "multiply+copy");
  EXPECT_EQ(plan.phases.at(0).at(0).kind, JobKind::product);
  EXPECT_EQ(plan.phases.at(0).at(0).unstored.size(), 1);
}

TEST(FusedKernels, GpuBatchOfProductsMatchesCpu) {
  SKIP_WITHOUT_GPU();
  for (const auto& [rows, depth, transposes] : {std::tuple{19, 100, false}, {35, 67, true}, {1, 132, true}}) {
    const BatchOfProducts step(rows, depth, transposes);
    expect_as_on_cpu(step, step.plan({step.result}), step.result);
    const BlockRef sums(3, step.blocks[3]);
    expect_as_on_cpu(step, step.plan({sums}), sums);
  }
}

Plan with_threads(Plan plan, int threads) {
  std::set<JobKind> kinds;
  for (Phase& phase : plan.phases) {
    for (Job& job : phase) {
      job.threads = threads;
      kinds.insert(job.kind);
    }
  }
  using enum JobKind;
  EXPECT_EQ(kinds, (std::set{elements, rows, planes, product, recurrence}));
  return plan;
}

TEST(FusedKernels, GpuJobsOfEveryKindRunOnAnyNumberOfThreads) {
  SKIP_WITHOUT_GPU();
  const auto weights_with = [](int threads) {
    const auto simulation = simulate(every_kind, {.backend = {DeviceKind::cuda, ExecutorKind::graph}});
    const Plan plan = with_threads(simulation->plan(), threads);
    simulation->backend().device->prepare(plan, simulation->memory(), ExecutorKind::graph)->run(3);
    std::vector<float> weights;
    for (const Block& block : simulation->model().blocks) {
      if (block.role == Role::weight) std::ranges::copy(floats(*simulation, block.address), back_inserter(weights));
    }
    return weights;
  };
  const std::vector<float> usual = weights_with(256);
  for (const int threads : {32, 128, 512}) expect_near(weights_with(threads), usual);
}

#ifdef GANGLION_HAS_CUDA
TEST(FusedKernels, WhatAPersonReadsCompilesToTheSameCode) {
  SKIP_WITHOUT_CUDA_PART(cuda::why_no_compiler());
  HandMadeStep step;
  const BlockRef state = step.block("*/ int\n.x\\", {1, 40});
  const BlockRef sums = step.block("row", {1, 40});
  step.task("\n#error \\").gemm({state}, {step.block("$1 \"", {40, 40}), true}, {sums}, 1, 40, Access::write);
  step.task("/*").copy(sums, state, 1, 40);
  const Plan resident = step.plan({}, {Precision::fp32, hopper, resident::workers});
  for (const cuda::Module& module : {cuda::write_fused_source(step.plan({}), step.blocks).module,
                                     cuda::write_resident_source(resident, false).module}) {
    constexpr int future_gpu = 990;  // which gets PTX
    const auto instructions = [](const std::string& ptx) { return ptx.substr(ptx.find(".entry")); };
    EXPECT_EQ(instructions(cuda::compile(cuda::kernel_includes() + print(module, cuda::Reader::person), future_gpu)),
              instructions(cuda::compile(module, future_gpu)));
  }
}

// So that a machine with the toolkit and no GPU still finds broken source.
TEST(FusedKernels, OtherThreadsAndBatchesCompile) {
  SKIP_WITHOUT_CUDA_PART(cuda::why_no_compiler());
  const Model model = model_of(every_kind);
  const std::vector kept(model.blocks.size(), false);
  const Plan plan = make_plan(record_step(model, Purpose::run), model.blocks, kept, {}, {Precision::fp32, hopper});
  const BatchOfProducts batch(19, 100, false);
  for (const cuda::FusedSource& source : {cuda::write_fused_source(with_threads(plan, 128), model.blocks),
                                          cuda::write_fused_source(batch.plan({batch.result}), batch.blocks)})
    EXPECT_TRUE(cuda::compile(source.module, 90).starts_with("\177ELF"));
}
#endif

}  // namespace
}  // namespace ganglion::test
