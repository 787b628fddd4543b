#include "engine/cpu/bound_job.hpp"
#include "engine/cpu/partition.hpp"
#include "tests/engine/mirror.hpp"

namespace ganglion::test {
namespace {

TEST_P(OnEveryExecutor, BatchedProductsTakeTheUsualForms) {
  Mirror mirror(11);
  const auto block = [&](const Shape& shape) { return TensorView(mirror.block(shape)); };
  // The depth of 67 makes a fused plan use tiles, and that of 5 an element kernel.
  for (const int depth : {5, 67}) {
    mirror.product(block({3, 7, depth}), block({3, depth, 9}), block({3, 7, 9}), Access::write);
    mirror.product(block({3, depth, 7}).transposed(), block({3, 9, depth}).transposed(), block({3, 7, 9}), Access::add);
    mirror.product(block({7, depth}), block({4, depth, 9}), block({4, 7, 9}), Access::add);
    mirror.product(block({4, 7, depth}), block({depth, 9}), block({4, 7, 9}), Access::write);
    mirror.product(block({2, 1, 7, depth}), block({3, depth, 9}), block({2, 3, 9, 7}).transposed(), Access::write);
    mirror.product(block({6, 1, depth}), block({6, depth, 1}), block({6, 1, 1}), Access::add);
    mirror.product(block({6, 3, 1}), block({6, 1, depth}), block({6, 3, depth}), Access::write);
  }
  mirror.product(block({2, 270, 70}), block({2, 70, 33}), block({2, 270, 33}), Access::add);  // the CPU cuts each
  // So deep that even a fused plan calls the library, once for each index of the shorter batch axis.
  mirror.product(block({2, 1, 3, 4100}), block({3, 5, 4100}).transposed(), block({2, 3, 3, 5}), Access::add);
  mirror.expect_same_on(GetParam().request);
}

// The heads of queries, keys and values lie in one block [batch, time, 3 × heads × width], and none is copied.
TEST_P(OnEveryExecutor, AttentionMultipliesItsHeadsInPlace) {
  Mirror mirror(12);
  for (const int time : {6, 70}) {
    const TensorView all = TensorView(mirror.block({2, time, 3 * 3 * 5}, 2)).reshaped({2, time, 3, 3, 5});
    const auto heads = [&](int part) { return all.at(2, part).transposed(1, 2); };
    const BlockRef scores = mirror.temporary(mirror.block({2, 3, time, time}));
    const TensorView output = mirror.block({2, time, 3, 5});
    mirror.clear(scores);
    mirror.product(heads(0), heads(1).transposed(), scores, Access::add);
    mirror.subtract(scores, mirror.block({time, time}), scores);
    mirror.product(scores, heads(2), output.transposed(1, 2), Access::write);
  }
  mirror.expect_same_on(GetParam().request);
}

TEST_P(OnEveryExecutor, ElementKernelsFollowABatchOfProducts) {
  Mirror mirror(15);
  for (const int rows : {1, 21}) {
    const BlockRef sums = mirror.temporary(mirror.block({3, rows, 11}));
    mirror.product(mirror.block({3, rows, 70}), mirror.block({3, 70, 11}), sums, Access::write);
    mirror.subtract(sums, mirror.block({3, 1, 11}), sums);
    mirror.add(sums, TensorView(mirror.block({3, 11, rows})).transposed());
  }
  mirror.expect_same_on(GetParam().request);
}

TEST_P(OnEveryExecutor, ProductsTakeRandomViews) {
  Mirror mirror(13);
  for (int trial = 0; trial < 36; ++trial) {
    Shape batch(trial % 4);
    for (std::int64_t& length : batch) length = 1 + mirror.below(3);
    const auto side = [&] { return mirror.below(5) == 0 ? 1 : 2 + mirror.below(18); };
    const int rows = side();
    const int columns = side();
    const int depth = mirror.below(3) == 0 ? 65 + mirror.below(20) : side();
    const auto operand = [&](int height, int width, bool may_broadcast) {
      Shape shape = batch;
      for (std::int64_t& length : shape) length = may_broadcast && mirror.below(4) == 0 ? 1 : length;
      shape.insert(shape.end(), {height, width});
      return mirror.scattered(shape, 4, trial % 5 == 0);
    };
    const TensorView a = operand(rows, depth, true);
    const TensorView b = operand(depth, columns, true);
    const TensorView result = operand(rows, columns, false);
    mirror.product(a, b, result, mirror.below(2) == 0 ? Access::add : Access::write);
  }
  mirror.expect_same_on(GetParam().request);
}

TEST(BatchedProducts, DoNotDependOnTheNumberOfThreads) {
  std::mt19937 random(14);
  std::normal_distribution<float> normal;
  for (const auto& [batch, side] : {std::pair{2, 70}, {23, 13}}) {
    Values values(std::size_t{1} * batch * side * side);
    for (float& value : values) value = normal(random);
    Bench bench;
    const TensorView factor = bench.output({batch, side, side}, values);
    const TensorView result = bench.output({batch, side, side});
    bench.commands.product(factor, factor.transposed(), result, Access::add);
    const Plan plan = bench.plan({}, {.has_blas = false});
    const Job& job = plan.phases.at(0).at(0);
    const Array expected = bench.run(on_cpu)[result.block];
    for (const int threads : {1, 2, 7}) {
      const std::unique_ptr<Device> device = open_cpu();
      Memory memory(*device, bench.blocks, true);
      Workspace workspace(memory, plan.lifetimes);
      const std::vector<cpu::Stage> stages = cpu::stages_of(job, false);
      cpu::LoopCache loops;
      const cpu::BoundJob bound(job, stages, cpu::divide(job, stages, threads, bench.blocks), workspace, {}, loops);
      EXPECT_GE(bound.regions(), threads);
      for (int region = 0; region < bound.regions(); ++region) bound.run(region, 0);
      EXPECT_TRUE(memory.read(result.block) == expected) << batch << " matrices on " << threads << " threads";
    }
  }
}

}  // namespace
}  // namespace ganglion::test
