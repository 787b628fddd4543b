// Each pass on programs of a few commands: what it does, and what it must leave alone.
#include "engine/compiler/passes/passes.hpp"
#include "engine/compiler/slabs.hpp"

#include "engine/cpu/bound_job.hpp"
#include "kernels/layers/activation.hpp"
#include "kernels/layers/pooling.hpp"
#include "kernels/layers/softmax.hpp"
#include "kernels/math/join.hpp"
#include "kernels/optimizers/sgd.hpp"
#include "tests/engine/bench.hpp"

namespace ganglion::test {
namespace {

class Pass : public testing::Test, protected Bench {
 protected:
  static constexpr Target for_gpu{.chip = {.largest_cluster = 8, .shared_bytes = 200'000, .multiprocessors = 100}};
  static constexpr Target for_cpu{.has_blas = false};

  void add(const TensorView& from, const TensorView& to) {
    commands.launch(kernels::Accumulate{commands.view(from), commands.view(to)}, to.shape());
  }

  void activate(const BlockRef& from, const BlockRef& to, kernels::ActivationKind kind) {
    commands.launch(kernels::Activate{from, to, kind}, to);
  }

  static std::string names(const Program& commands) {
    std::string text;
    for (const Command& command : commands) {
      text += text.empty() ? "" : " ";
      text += command.launch() != nullptr ? command.launch()->kernel->name : command.is_product() ? "Gemm" : "Other";
    }
    return text;
  }

  // Such as "[Gemm AddBias] [Copy] | [Copy]", for two jobs and then a second phase.
  std::string phases(Target target = for_gpu) const {
    std::string text;
    for (const Phase& phase : plan({.overlap = false}, target).phases) {
      text += text.empty() ? "" : " |";
      for (const Job& job : phase) text += (text.empty() ? "[" : " [") + names(job.commands) + "]";
    }
    return text;
  }

  // hidden = hidden × weights + input[t]
  void add_recurrence(int cells, const std::function<void(Commands&, const BlockRef&)>& more = {}) {
    const BlockRef hidden = output({8, cells});
    const BlockRef weights = output({cells, cells});
    const BlockRef input = output({8, 10, cells});
    const BlockRef sums = scratch({8, cells});
    commands.repeat(10, false, [&](Commands& step) {
      step.gemm({hidden}, {weights, true}, {sums}, 8, cells, Access::write);
      step.launch(kernels::Combine{sums, input.now(), hidden, kernels::Operation::add}, hidden);
      if (more) more(step, hidden);
    });
  }
};

using StoreFirst = Pass;

TEST_F(StoreFirst, TurnsOnlyTheFirstAdditionIntoAStore) {
  const BlockRef input = output({4, 4});
  const BlockRef sum = output({4, 4});
  commands.clear(sum);
  add(input, TensorView(sum).transposed());
  add(input, sum);
  store_first(program);
  ASSERT_EQ(names(program), "Accumulate Accumulate");
  EXPECT_EQ(program[0].operands.back().access, Access::write);
  EXPECT_EQ(program[1].operands.back().access, Access::add);
}

TEST_F(StoreFirst, KeepsAClearThatIsReadOrOnlyPartlyAddedTo) {
  const BlockRef partly = output({4, 4});
  const BlockRef read = output({4, 4});
  const BlockRef unused = output({4, 4});
  for (const BlockRef& block : {unused, read, partly}) commands.clear(block);
  add(output({4, 2}), TensorView(partly).sliced(1, 0, 2, 2));
  add(read, read);
  store_first(program);
  ASSERT_EQ(names(program), "Clear Accumulate Clear Accumulate Clear");
  EXPECT_EQ(program[0].operands[0].block, partly.id());
  EXPECT_EQ(program[1].operands.back().access, Access::add);
  EXPECT_EQ(program[3].operands.back().access, Access::add);
}

TEST_F(StoreFirst, KeepsTheClearBeforeALoopThatAdds) {
  const BlockRef sum = output({4});
  commands.clear(sum);
  commands.repeat(3, false, [&](Commands& step) { step.launch(kernels::Accumulate{output({4}), sum}, sum); });
  store_first(program);
  ASSERT_EQ(names(program), "Clear Other");
  EXPECT_EQ(program[1].body()->front().operands.back().access, Access::add);
}

using DropUnread = Pass;

TEST_F(DropUnread, DropsChainsThatEndNowhereAndValuesThatAreReplaced) {
  const BlockRef input = output({4, 4});
  const BlockRef unread = scratch({4, 4});
  const BlockRef result = output({4, 4});
  commands.copy(input, unread);
  commands.copy(unread, scratch({4, 4}));
  add(input, result);
  commands.copy(input, TensorView(result).transposed());
  drop_unread(program, {result.id()});
  ASSERT_EQ(names(program), "Copy");
  EXPECT_EQ(program[0].operands.back().block, result.id());
}

TEST_F(DropUnread, KeepsWhatAPartialWriteLeavesAndWhatTheHostSees) {
  const BlockRef result = output({4, 4});
  const BlockRef shown = scratch({4});
  commands.clear(result);
  commands.copy(output({2, 4}), TensorView(result).sliced(0, 0, 2, 2));
  commands.clear(shown);
  commands.host({shown}, {}, [](std::span<Array> /*values*/) {});
  drop_unread(program, {result.id()});
  EXPECT_EQ(names(program), "Clear Copy Clear Other");
}

TEST_F(DropUnread, KeepsWhatTheNextStepReads) {
  const BlockRef delayed = scratch({4});
  commands.copy(delayed, output({4}));
  add(output({4}), delayed);
  EXPECT_EQ(phases(), "[Copy Accumulate]");
}

using Fuse = Pass;

TEST_F(Fuse, JoinsWhatNeedsOnlyItsOwnElement) {
  const BlockRef between = scratch({8, 8});
  commands.copy(TensorView(output({8, 8})).transposed(), between);
  commands.copy(output({8, 8}), output({8, 8}));
  add(between, TensorView(output({8, 8})).transposed());
  EXPECT_EQ(phases(), "[Copy Accumulate] [Copy]");
  const Job job = plan().phases[0][0];
  EXPECT_EQ(job.kind, JobKind::elements);
  EXPECT_EQ(job.unstored, std::set{between.id()});
}

TEST_F(Fuse, JoinsWhatNeedsItsOwnRowAsARowJob) {
  const BlockRef between = scratch({8, 8});
  commands.copy(output({8, 8}), between);
  commands.launch(kernels::Softmax{between, output({8, 8})}, between);
  EXPECT_EQ(phases(), "[Copy Softmax]");
  EXPECT_EQ(plan().phases[0][0].kind, JobKind::rows);
}

TEST_F(Fuse, StartsAPhaseForOtherRowsWhetherReadOrOverwritten) {
  const TensorView between = scratch({8, 8});
  commands.copy(output({8, 8}), between);
  add(between.transposed(), output({8, 8}));
  commands.clear(BlockRef(between.block, blocks[between.block]));
  add(between.at(0, 3), output({8, 8}));
  EXPECT_EQ(phases(), "[Copy] | [Accumulate] | [Clear] | [Accumulate]");
  EXPECT_TRUE(plan().phases[0][0].unstored.empty());
}

TEST_F(Fuse, GivesALibraryProductOnlyTheEpilogueThatItHas) {
  const auto add_layer = [&](kernels::ActivationKind kind) {
    program.clear();
    const BlockRef sums = scratch({512, 512});
    commands.product(scratch({512, 512}), scratch({512, 512}), sums, Access::write);
    commands.launch(kernels::AddBias{scratch({512}), sums}, sums);
    activate(sums, output({512, 512}), kind);
  };
  add_layer(kernels::ActivationKind::relu);
  EXPECT_EQ(phases(), "[Gemm AddBias Activate]");
  add_layer(kernels::ActivationKind::tanh);
  EXPECT_EQ(phases(), "[Gemm AddBias] | [Activate]");
  EXPECT_EQ(phases(for_cpu), "[Gemm AddBias Activate]");
}

TEST_F(Fuse, MakesOnlyASmallBatchOfProductsAnElementKernel) {
  const auto add_batch = [&](int side) {
    program.clear();
    const BlockRef sums = scratch({4, side, side});
    commands.product(scratch({4, side, side}), scratch({4, side, side}), sums, Access::write);
    add(sums, output({4, side, side}));
  };
  add_batch(8);
  EXPECT_EQ(phases(), "[StridedProduct Accumulate]");
  EXPECT_EQ(phases(for_cpu), "[Gemm Accumulate]");
  add_batch(128);
  EXPECT_EQ(phases(for_cpu), "[Gemm] | [Accumulate]");
  EXPECT_EQ(phases(), "[Gemm Accumulate]");
  add_batch(512);
  EXPECT_EQ(phases(), "[Gemm] | [Accumulate]");
}

TEST_F(Fuse, JoinsAReaderOfPlanesToWhatMakesThem) {
  const kernels::Slide halves{.length = 8, .places = 4, .size = 2, .stride = 2, .dilation = 1};
  const auto add_pool = [&](bool is_transposed) {
    program.clear();
    const BlockRef images = scratch({2, 3 * 64});
    commands.copy(output({2, 3 * 64}), is_transposed ? TensorView(images).reshaped({3 * 64, 2}).transposed() : images);
    commands.launch(kernels::AveragePool{images, output({2, 3 * 16}), {halves, halves}, 3}, 2, 3 * 16);
  };
  add_pool(false);
  EXPECT_EQ(phases(), "[Copy AveragePool]");
  EXPECT_EQ(phases(for_cpu), "[Copy] | [AveragePool]");
  add_pool(true);
  EXPECT_EQ(phases(), "[Copy] | [AveragePool]");
}

TEST_F(Fuse, SubtractsAnOuterProductAtOnceUnlessItIsWanted) {
  const BlockRef weights = output({20, 30});
  const BlockRef gradient = scratch({20, 30});
  commands.product(output({20, 1}), output({1, 30}), gradient, Access::write);
  commands.launch(kernels::Descend{output({1}), gradient, weights}, weights);
  EXPECT_TRUE(cpu::subtracts_scaled_lines(plan({}, for_cpu).phases[0][0]));
  kept[gradient.id()] = true;
  EXPECT_FALSE(cpu::subtracts_scaled_lines(plan({}, for_cpu).phases[0][0]));
}

// Each of three phases reads the one before it transposed.
class ThreePhases : public Pass {
 protected:
  void add_phases(const Shape& shape, const TensorView& source) {
    first = scratch(shape);
    second = scratch(shape);
    commands.copy(source, first);
    commands.copy(TensorView(first).transposed(), second);
    result = output(shape);
    add(TensorView(second).transposed(), result);
  }

  BlockRef first;
  BlockRef second;
  BlockRef result;
};

using OverlapSteps = ThreePhases;

TEST_F(OverlapSteps, DoublesWhatTheFirstPhaseMakes) {
  add_phases({8, 8}, output({8, 8}));
  const std::optional<Overlap> overlap = plan().overlap;
  ASSERT_TRUE(overlap);
  EXPECT_EQ(overlap->beside, 1);
  EXPECT_EQ(overlap->doubled, std::set{first.id()});
  EXPECT_FALSE(plan({.overlap = false}).overlap);
}

TEST_F(OverlapSteps, NeverRunsAheadOfWhatTheLastPhaseWrites) {
  const BlockRef state = output({8, 8});
  add_phases({8, 8}, state);
  commands.copy(result, state);
  EXPECT_EQ(phases(), "[Copy] | [Copy] | [Accumulate Copy]");
  EXPECT_FALSE(plan().overlap);
}

TEST_F(OverlapSteps, LeavesAStepThatVisitsTheHost) {
  add_phases({8, 8}, output({8, 8}));
  commands.host({result}, {}, [](std::span<Array> /*values*/) {});
  EXPECT_FALSE(plan().overlap);
  EXPECT_FALSE(plan().may_be_captured);
}

using ShareMemory = ThreePhases;

TEST_F(ShareMemory, LetsBlocksTakeTurnsOnlyIfTheirPhasesAreApart) {
  add_phases({64, 64}, output({64, 64}));
  const BlockRef third = scratch({64, 64});
  commands.copy(TensorView(result).transposed(), third);
  add(TensorView(third).transposed(), output({64, 64}));
  const Lifetimes lifetimes = plan({.overlap = false}).lifetimes;
  ASSERT_EQ(lifetimes.size(), 3);
  EXPECT_EQ(std::pair(lifetimes.at(second.id()).first, lifetimes.at(second.id()).last), std::pair(1UL, 2UL));

  const std::unique_ptr<Device> device = open_cpu();
  Memory memory(*device, blocks, false);
  Workspace workspace(memory, lifetimes);
  const std::byte* start = workspace.address(first.id());
  EXPECT_NE(workspace.address(second.id()), start);
  EXPECT_EQ(workspace.address(third.id()), start);
}

TEST_F(ShareMemory, LeavesOutWhatOutlivesTheStepOrIsSmall) {
  const BlockRef carried = scratch({64, 64});
  add_phases({64, 64}, carried);
  commands.copy(result, carried);
  EXPECT_FALSE(plan().lifetimes.contains(carried.id()));
  kept[first.id()] = true;
  EXPECT_FALSE(plan().lifetimes.contains(first.id()));
  EXPECT_TRUE(plan().lifetimes.contains(second.id()));
  EXPECT_TRUE(plan({.share_memory = false}).lifetimes.empty());
  program.clear();
  add_phases({8, 8}, output({8, 8}));
  EXPECT_TRUE(plan().lifetimes.empty());
}

using KeepOnChip = Pass;

TEST_F(KeepOnChip, MakesARecurrenceOneKernelIfItsMatrixFits) {
  add_recurrence(64);
  const Job job = plan({}, for_gpu).phases[0][0];
  EXPECT_EQ(job.kind, JobKind::recurrence);
  EXPECT_TRUE(plan({}, {.has_blas = false}).phases[0][0].keeps_rows_apart);
  EXPECT_EQ(plan({.keep_on_chip = false}, for_gpu).phases[0][0].kind, JobKind::nested);

  program.clear();
  add_recurrence(400);
  EXPECT_GT(find_cluster(program[0], 8).value().blocks, 1);
  EXPECT_FALSE(find_cluster(program[0], 1));
  EXPECT_FALSE(keeps_rows_apart(program[0]));
}

TEST_F(KeepOnChip, LeavesALoopThatMixesRowsOrHoldsOtherTypes) {
  add_recurrence(8, [&](Commands& step, const BlockRef& hidden) {
    step.copy(hidden, TensorView(output({8, 8})).transposed());
  });
  EXPECT_FALSE(find_cluster(program[0], 8));
  EXPECT_FALSE(keeps_rows_apart(program[0]));

  add_recurrence(8, [&](Commands& step, const BlockRef& hidden) {
    step.copy(hidden, output({8, 8}, {}, ElementType::bf16));
  });
  EXPECT_FALSE(find_cluster(program[1], 8));
  EXPECT_TRUE(keeps_rows_apart(program[1]));
}

TEST_F(KeepOnChip, LeavesALoopWhoseMatrixChangesWithTime) {
  const BlockRef hidden = output({8, 8});
  const BlockRef sums = scratch({8, 8});
  const TensorView matrices = output({10, 8, 8});
  commands.repeat(10, false, [&](Commands& step) {
    step.product(hidden, matrices.now(0), sums, Access::write);
    step.copy(sums, hidden);
  });
  EXPECT_FALSE(find_cluster(program[0], 8));
}

}  // namespace
}  // namespace ganglion::test
