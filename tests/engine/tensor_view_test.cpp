// What views mean, and what the recorder makes of them.
#include "kernels/core/basic.hpp"
#include "kernels/math/join.hpp"
#include "tests/engine/bench.hpp"

namespace ganglion::test {
namespace {

using Indices = std::vector<int>;

TEST(TensorViews, PickTheValuesThatNumPyWould) {
  Bench bench;
  const TensorView x = bench.scratch({2, 3});
  EXPECT_EQ(indices_of(x.layout), (Indices{0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(indices_of(x.transposed().layout), (Indices{0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(indices_of(x.sliced(1, 0, 2, 2).layout), (Indices{0, 2, 3, 5}));
  EXPECT_EQ(indices_of(x.sliced(-1, 2, 3, -1).layout), (Indices{2, 1, 0, 5, 4, 3}));
  EXPECT_EQ(indices_of(x.at(1, 1).layout), (Indices{1, 4}));
  EXPECT_EQ(indices_of(x.at(0, 1).broadcast_to({2, 3}).layout), (Indices{3, 4, 5, 3, 4, 5}));
  EXPECT_EQ(indices_of(x.at(1, 0).reshaped({2, 1}).broadcast_to({2, 2}).layout), (Indices{0, 0, 3, 3}));
  EXPECT_EQ(indices_of(x.reshaped({3, 2}).transposed().layout), (Indices{0, 2, 4, 1, 3, 5}));

  const TensorView heads = TensorView(bench.scratch({2, 6})).sliced(1, 2, 4).reshaped({2, 2, 2}).transposed(0, 1);
  EXPECT_EQ(indices_of(heads.layout), (Indices{2, 3, 8, 9, 4, 5, 10, 11}));
}

TEST(TensorViews, RefuseWhatDoesNotFitTheShape) {
  Bench bench;
  const BlockRef block = bench.scratch({2, 3});
  const TensorView x = block;
  EXPECT_TRUE(contains(mistake([&] { x.transposed(0, 2); }), "[2, 3] has no axis 2"));
  EXPECT_TRUE(contains(mistake([&] { x.sliced(1, 1, 2, 2); }), "has no 2 indices from 1 on in steps of 2"));
  EXPECT_TRUE(contains(mistake([&] { x.sliced(1, 0, 2, -1); }), "has no 2 indices"));
  EXPECT_TRUE(contains(mistake([&] { x.transposed().reshaped({6}); }), "cannot be seen as [6]"));
  EXPECT_TRUE(contains(mistake([&] { x.broadcast_to({4, 3}); }), "does not broadcast to [4, 3]"));
  EXPECT_TRUE(contains(mistake([&] { x.broadcast_to({3}); }), "does not broadcast"));
  EXPECT_TRUE(contains(mistake([&] { TensorView(block.from_column(1)).shape(); }), "starts from a whole block"));
}

TEST(Recording, NamesOperandsAfterTheirFields) {
  Bench bench;
  bench.commands.launch(kernels::AddBias{bench.scratch({3}), bench.scratch({2, 3})}, 2, 3);
  const std::vector<Operand>& operands = bench.program[0].operands;
#ifdef __clang__
  EXPECT_EQ(operands[1].name, "arg1");
#else
  EXPECT_EQ(operands[0].name, "bias");
  EXPECT_EQ(operands[1].name, "values");
#endif
  EXPECT_EQ(operands[0].layout, StridedLayout::matrix(2, 3, 0));
  EXPECT_EQ(operands[1].layout, StridedLayout::dense({2, 3}));
}

TEST(Recording, GivesOrdinaryViewsTheFormOfPlainBlocks) {
  Bench bench;
  const BlockRef wide = bench.scratch({2, 3, 4, 8});
  const BlockRef narrow = bench.scratch({2, 3, 4, 5});
  bench.commands.copy(TensorView(wide).sliced(-1, 2, 5), narrow);
  bench.commands.copy(wide.from_column(2), narrow, 24, 5);
  const auto form = [](const Operand& use) {
    return std::tuple(use.reach, use.offset(), use.stride(), use.width, use.covers_block, use.is_strided);
  };
  for (const int side : {0, 1}) EXPECT_EQ(form(bench.program[0].operands[side]), form(bench.program[1].operands[side]));

  bench.commands.copy(bench.scratch({5}), narrow);
  EXPECT_EQ(bench.program.back().operands[0].reach, Reach::column);
  bench.commands.copy(TensorView(bench.scratch({5, 24})).transposed().reshaped({2, 3, 4, 5}), narrow);
  const Operand& transposed = bench.program.back().operands[0];
  EXPECT_TRUE(transposed.is_strided && transposed.reach == Reach::anywhere);
  EXPECT_EQ(transposed.layout, StridedLayout::matrix(24, 5, 24, true));
}

TEST(Recording, RefusesWritesThatWouldRace) {
  Bench bench;
  Commands& commands = bench.commands;
  const TensorView square = bench.scratch({4, 4});
  const TensorView line = bench.scratch({4});
  EXPECT_TRUE(contains(mistake([&] { commands.copy(square, line.broadcast_to({4, 4})); }), "by several indices"));
  EXPECT_TRUE(contains(mistake([&] { commands.copy(square.transposed(), square); }), "share values of block0"));
  EXPECT_TRUE(
      contains(mistake([&] { commands.copy(square.sliced(1, 0, 3), square.sliced(1, 1, 3)); }), "share values"));
  EXPECT_TRUE(contains(mistake([&] { commands.product(square, square, square, Access::add); }), "share values"));
  EXPECT_TRUE(bench.program.empty());

  commands.copy(square.sliced(1, 0, 2, 2), square.sliced(1, 1, 2, 2));
  commands.copy(square, square);
  EXPECT_EQ(bench.program.size(), 2);
}

TEST(Recording, RefusesWhatNoExecutorCouldRun) {
  Bench bench;
  Commands& commands = bench.commands;
  const BlockRef square = bench.scratch({4, 4});
  const BlockRef counts = bench.scratch({4, 4}, ElementType::i32);
  const TensorView beyond(square.id(), StridedLayout::dense({4, 4}, 1));
  EXPECT_TRUE(contains(mistake([&] { commands.copy(beyond, counts); }), "leaves the block"));
  EXPECT_TRUE(contains(mistake([&] { commands.copy(counts, square, 4, 4); }), "is of f32, but block1 holds i32"));
  EXPECT_TRUE(contains(mistake([&] { commands.product(square, square, counts, Access::write); }), "holds i32"));
  EXPECT_TRUE(contains(mistake([&] {
                         commands.product(square, bench.scratch({3, 4}), square, Access::write);
                       }),
                       "the product of [4, 4] and [3, 4] is not [4, 4]"));
  EXPECT_TRUE(contains(mistake([&] {
                         commands.copy(counts, bench.scratch({4, 4}, ElementType::bf16));
                       }),
                       "no kernel converts i32 to bf16"));
  EXPECT_TRUE(contains(
      mistake([&] { commands.launch(kernels::Record{.input = commands.view(TensorView(square).transposed())}, 4, 4); }),
      "runs by rows"));

  TensorView reversed = bench.scratch(Shape(10, 2));
  std::ranges::reverse(reversed.layout.axes);
  EXPECT_TRUE(contains(mistake([&] { commands.copy(reversed, bench.scratch(Shape(10, 2))); }), "10 axes"));

  const TensorView line = bench.scratch({4});
  const auto in_loop = [&](int turns, const TensorView& from, const TensorView& to) {
    return mistake([&] { commands.repeat(turns, false, [&](Commands& step) { step.copy(from, to); }); });
  };
  EXPECT_TRUE(contains(in_loop(3, TensorView(square).now(0), line), "has 4 time steps, and the loop around it 3"));
  EXPECT_TRUE(
      contains(in_loop(3, TensorView(square).sliced(0, 1, 3).now(0), TensorView(square).at(0, 0)), "move alike"));
}

TEST(Recording, MakesTheSimplestProductThatDoesIt) {
  Bench bench;
  const auto record = [&](const TensorView& a, const TensorView& b, const TensorView& result) -> const Command& {
    bench.commands.product(a, b, result, Access::write);
    return bench.program.back();
  };
  const auto block = [&](const Shape& shape) { return TensorView(bench.scratch(shape)); };

  const MatrixProduct folded = record(block({2, 3, 4, 5}), block({6, 5}).transposed(), block({2, 3, 4, 6})).product();
  EXPECT_EQ(std::tuple(folded.batch, folded.rows, folded.columns, folded.depth), std::tuple(1, 24, 6, 5));
  EXPECT_TRUE(folded.transpose_b && !folded.transpose_a && folded.result.reach == Reach::own);

  const MatrixProduct batch = record(block({2, 3, 4, 5}), block({2, 3, 5, 6}), block({2, 3, 4, 6})).product();
  EXPECT_EQ(batch.result.layout, StridedLayout::dense({6, 4, 6}));
  EXPECT_EQ(bench.program.back().work(), 6 * 4 * 6 * 5);

  const MatrixProduct shared = record(block({4, 5}), block({3, 5, 6}), block({3, 4, 6})).product();
  EXPECT_EQ(shared.a.layout.axes.front(), (StridedAxis{3, 0}));

  const MatrixProduct swapped = record(block({4, 5}), block({5, 6}), block({6, 4}).transposed()).product();
  EXPECT_TRUE(swapped.rows == 6 && swapped.transpose_a && swapped.transpose_b);

  EXPECT_TRUE(record(block({4, 10}).sliced(1, 0, 5, 2), block({5, 6}), block({4, 6})).is_by_element());
}

// A trait that does not fit its kernel stops the build, through these.
static_assert(kernels::AddsRowVector<&kernels::AddBias::bias, &kernels::AddBias::values>::fits<kernels::AddBias>);
static_assert(!kernels::AddsRowVector<&kernels::AddBias::values, &kernels::AddBias::bias>::fits<kernels::AddBias>);
static_assert(!kernels::AddsScaledLines<&kernels::Accumulate::total>::fits<kernels::Accumulate>);
static_assert(!kernels::SwitchesOn<&kernels::Combine::left>::fits<kernels::Combine>);
static_assert(!kernels::DoesWholeRows::fits<kernels::Copy>);
static_assert(!kernels::Light::fits<kernels::Record>);

}  // namespace
}  // namespace ganglion::test
