// The CPU's generated loops, against the kernels' own loops and against exact values.
#include <bit>
#include <cmath>

#include "engine/compiler/slabs.hpp"
#include "engine/cpu/jit/loop_nest.hpp"
#include "engine/cpu/jit/machine_loops.hpp"
#include "kernels/equations/indexing.hpp"
#include "kernels/math/broadcast.hpp"
#include "kernels/math/elementwise.hpp"
#include "kernels/math/join.hpp"
#include "kernels/math/reduce.hpp"
#include "tests/engine/bench.hpp"

namespace ganglion::test {
namespace {

using kernels::Function;

const BackendRequest generated{.device = DeviceKind::cpu};
const BackendRequest precompiled{.device = DeviceKind::cpu, .passes = {.fuse = false, .jit = false}};
constexpr Target cpu_target{.has_blas = false};

class GeneratedLoops : public testing::Test {
 protected:
  void SetUp() override {
    if (!cpu::can_generate_loops()) GTEST_SKIP() << "this build or this processor runs no generated loops";
  }
};

void apply_to(Commands& commands, Function function, const std::vector<TensorView>& arguments, const TensorView& result,
              float number = 0) {
  const auto argument = [&](std::size_t index) -> kernels::In<> {
    return index < arguments.size() ? commands.view(arguments[index]) : kernels::In<>{};
  };
  commands.launch(
      kernels::Apply{argument(0), argument(1), argument(2), commands.view(result), function, {0, number, number}},
      result.shape());
}

Values floats_of(const Array& array) { return {array.values<float>().begin(), array.values<float>().end()}; }

Values values_of(Function function, const std::vector<Values>& arguments, const BackendRequest& backend = generated) {
  Bench bench;
  const Shape shape{std::ssize(arguments.front())};
  std::vector<TensorView> views;
  for (const Values& values : arguments) views.emplace_back(bench.output(shape, values));
  const BlockRef result = bench.output(shape);
  apply_to(bench.commands, function, views, result);
  return floats_of(bench.run(backend)[result.id()]);
}

TEST_F(GeneratedLoops, EveryFunctionAgreesWithItsKernelAtTheEdges) {
  const Values edges{0,    -0.0F, 0.5F, -0.5F, 1,     -1,     2.5F,  -3,     7,        1e-40F,    1e-20F,
                     87.F, -87.F, 100,  -200,  1e10F, -3e38F, 3e38F, 1.1e7F, INFINITY, -INFINITY, NAN};
  std::vector<Values> arguments(3);
  for (const float a : edges) {
    for (const float b : edges) {
      arguments[0].push_back(a);
      arguments[1].push_back(b);
      arguments[2].push_back(42);
    }
  }
  for (int kind = 0; kind < static_cast<int>(Function::count); ++kind) {
    const auto function = static_cast<Function>(kind);
    if (function == Function::poisson) continue;  // which is never traced
    const bool is_rounded = function == Function::pow || (function >= Function::exp && function <= Function::erf);
    const Values expected = values_of(function, arguments, precompiled);
    const Values found = values_of(function, arguments);
    for (std::size_t i = 0; i < found.size(); ++i) {
      // The library takes a denormal for what it is, and the processor for zero.
      if ((is_rounded || function == Function::remainder) && (arguments[0][i] == 1e-40F || arguments[1][i] == 1e-40F))
        continue;
      const bool is_near = is_rounded && std::abs(found[i] - expected[i]) <= 6e-7 * std::abs(expected[i]) + 3e-38 &&
                           std::isfinite(expected[i]);
      const bool is_flushed = std::abs(found[i] - expected[i]) == 1e-40F;
      EXPECT_TRUE(found[i] == expected[i] || is_near || is_flushed || (std::isnan(found[i]) && std::isnan(expected[i])))
          << "function " << kind << " of " << arguments[0][i] << " and " << arguments[1][i] << " is " << found[i]
          << ", not " << expected[i];
    }
  }
}

TEST_F(GeneratedLoops, ExponentialsAreRightToAFewBitsEverywhere) {
  Values x{88.72283F, 88.72284F, 88.5F, -86.9F, 1e-40F, INFINITY, -INFINITY};
  for (std::uint64_t bits = 0; bits < std::uint64_t{1} << 32U; bits += 16'411) {
    if (const auto value = std::bit_cast<float>(static_cast<std::uint32_t>(bits)); !std::isnan(value))
      x.push_back(value);
  }
  const auto check = [&](Function function, double (*exact_of)(double)) {
    const Values found = values_of(function, {x});
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double exact = exact_of(x[i]);
      if (exact > std::numeric_limits<float>::max()) {
        ASSERT_EQ(found[i], INFINITY) << x[i];
      } else {
        // Results below 3e-38 may be zero.
        ASSERT_NEAR(found[i], exact, std::abs(exact) < 3e-38 ? 3e-38 : 3e-7 * std::abs(exact)) << x[i];
      }
    }
    EXPECT_TRUE(std::isnan(values_of(function, {{NAN}})[0]));
  };
  check(Function::exp, [](double value) { return std::exp(value); });
  check(Function::expm1, [](double value) { return std::expm1(value); });
  check(Function::tanh, [](double value) { return std::tanh(value); });
  check(Function::sigmoid, [](double value) { return 1 / (1 + std::exp(-value)); });
}

TEST_F(GeneratedLoops, TheMaximumOfARowIsNanIfAnyValueIs) {
  for (const int columns : {1, 2, 3, 5, 8, 13, 32, 77}) {
    // Row i has a NaN in column i, and the last two have none.
    Values values((columns + 2) * columns, -INFINITY);
    for (int row = 0; row < columns; ++row) values[row * columns + row] = NAN;
    values.back() = -5;
    Bench bench;
    const BlockRef input = bench.output({columns + 2, columns}, values);
    const BlockRef tops = bench.output({columns + 2});
    bench.commands.launch(kernels::ReduceRows{input, tops, kernels::Reduction::max}, input);
    const Values found = floats_of(bench.run(generated)[tops.id()]);
    EXPECT_EQ(std::ranges::count_if(found, kernels::is_nan), columns);
    EXPECT_EQ(found[columns], -INFINITY);
    EXPECT_EQ(found[columns + 1], -5);
  }
}

// Commands on matrices [batch, height, width], with views, reductions and a time loop.
class RandomProgram {
 public:
  Bench bench;

  // With `is_exact` all values are small whole numbers, so the order of a sum does not matter.
  RandomProgram(unsigned seed, bool is_exact) : random_(seed), is_exact_(is_exact) {
    batch_ = pick(std::vector{1, 5, 37});
    height_ = pick(std::vector{1, 3, 9});
    width_ = pick(std::vector{1, 2, 3, 7, 9, 32, 45, 70});
    const BlockRef state = given({batch_, height_, width_});
    const TensorView inputs = given({batch_, time_steps, 1, width_});
    const TensorView outputs = bench.output({batch_, time_steps, height_, width_});
    const auto body = [&](Commands& commands, const TensorView& input, const TensorView& output) {
      known_ = {state, input, given({height_, width_}), given({batch_, height_, 1}), given({1})};
      for (int count = pick(std::vector{3, 12, 60}); count > 0; --count) add_operation(commands);
      commands.copy(known_.back(), output);
      commands.launch(kernels::Accumulate{commands.view(known_.back()), commands.view(state)}, state.shape());
    };
    if (random_() % 2 == 0) {
      body(bench.commands, inputs.at(1, 0), outputs.at(1, 0));
    } else {
      bench.commands.repeat(time_steps, random_() % 2 == 0,
                            [&](Commands& turn) { body(turn, inputs.now(1), outputs.now(1)); });
    }
  }

 private:
  static constexpr int time_steps = 13;

  template <class T>
  T pick(const std::vector<T>& all) {
    return all[random_() % all.size()];
  }

  BlockRef given(const Shape& shape) { return bench.output(shape, whole_numbers(random_, element_count(shape))); }

  TensorView operand() {
    TensorView view = pick(known_).broadcast_to({batch_, height_, width_});
    switch (random_() % 12) {
      case 0: return view.sliced(2, width_ - 1, width_, -1);
      case 1: return view.sliced(1, height_ - 1, height_, -1);
      case 2: return height_ == width_ ? view.transposed() : view.sliced(2, width_ / 2, 1);
      default: return view;
    }
  }

  void add_operation(Commands& commands) {
    using enum Function;
    const BlockRef raw = bench.scratch({batch_, height_, width_});
    const BlockRef bounded = bench.scratch(raw.shape());
    if (const int split = width_ / 2; split > 0 && random_() % 6 == 0) {
      const TensorView source = operand().broadcast_to(raw.shape());
      commands.copy(source.sliced(2, 0, split), TensorView(raw).sliced(2, width_ - split, split));
      commands.copy(source.sliced(2, split, width_ - split), TensorView(raw).sliced(2, 0, width_ - split));
    } else {
      apply_to(commands, pick(std::vector{add, subtract, multiply, min, max, less, where, chain}),
               {operand(), operand(), operand()}, raw);
    }
    apply_to(commands, is_exact_ ? remainder : pick(std::vector{tanh, sigmoid, sin}), {raw}, bounded, 7);
    known_.emplace_back(bounded);
    if (random_() % 5 == 0) add_products(commands, bounded);
    if (const auto choice = random_() % 8; choice < 2) {
      const BlockRef totals = bench.scratch({batch_, height_, 1});
      commands.launch(
          kernels::ReduceRows{bounded, totals, choice == 0 ? kernels::Reduction::sum : kernels::Reduction::max},
          batch_ * height_, width_);
      const BlockRef filled = bench.scratch(raw.shape());
      commands.launch(kernels::FillRow{totals, filled}, batch_ * height_, width_);
      known_.insert(known_.end(), {totals, filled});
    } else if (choice == 2) {
      const BlockRef totals = bench.scratch({batch_, 1, width_});
      commands.launch(kernels::SumMiddleAxis{bounded, totals, height_, width_}, batch_, width_);
      known_.emplace_back(totals);
    }
  }

  // Two of them, which lead back to the shape of the matrices.
  void add_products(Commands& commands, const TensorView& matrices) {
    const bool is_left = random_() % 2 == 0;
    const TensorView vectors = is_left ? matrices.sliced(1, 0, 1) : matrices.sliced(2, 0, 1);
    const BlockRef dots = bench.scratch(is_left ? Shape{batch_, height_, 1} : Shape{batch_, 1, width_});
    const BlockRef outer = bench.scratch(matrices.shape());
    commands.product(is_left ? matrices : vectors.transposed(), is_left ? vectors.transposed() : matrices, dots,
                     Access::write);
    commands.product(is_left ? dots : vectors, is_left ? vectors : dots, outer, Access::write);
    const BlockRef bounded = bench.scratch(matrices.shape());
    apply_to(commands, is_exact_ ? Function::remainder : Function::tanh, {outer}, bounded, 7);
    known_.emplace_back(bounded);
  }

  std::mt19937 random_;
  bool is_exact_;
  int batch_;
  int height_;
  int width_;
  std::vector<TensorView> known_;
};

TEST_F(GeneratedLoops, RandomProgramsGiveWhatTheKernelsGive) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    const RandomProgram program(seed, true);
    const std::vector<Array> expected = program.bench.run(precompiled);
    ASSERT_TRUE(program.bench.run(generated) == expected) << "seed " << seed;
    ASSERT_TRUE(program.bench.run({.device = DeviceKind::cpu, .passes = {.jit = false}}) == expected)
        << "seed " << seed;
  }
}

TEST_F(GeneratedLoops, WhatIsFusedOrObservedChangesNoBit) {
  for (unsigned seed = 100; seed < 130; ++seed) {
    RandomProgram program(seed, false);
    const std::vector<Array> expected = program.bench.run(generated);
    ASSERT_TRUE(program.bench.run({.device = DeviceKind::cpu, .passes = {.fuse = false}}) == expected)
        << "seed " << seed;
    const std::vector<bool> kept = program.bench.kept;
    for (std::size_t block = 0; block < kept.size(); block += 3) program.bench.kept[block] = true;
    const std::vector<Array> observed = program.bench.run(generated);
    for (std::size_t block = 0; block < kept.size(); ++block)
      ASSERT_TRUE(!kept[block] || observed[block] == expected[block]) << "seed " << seed << ", block " << block;
  }
}

TEST_F(GeneratedLoops, MoreLiveValuesThanRegistersSurviveACall) {
  std::mt19937 random(1);
  Bench bench;
  const Shape shape{3, 43};
  const BlockRef x = bench.output(shape, whole_numbers(random, element_count(shape)));
  std::vector<TensorView> terms{x};
  for (int term = 0; term < 40; ++term) {
    const BlockRef next = bench.scratch(shape);
    apply_to(bench.commands, term == 30 ? Function::remainder : Function::add, {terms.back()}, next, 3);
    terms.emplace_back(next);
  }
  const BlockRef total = bench.output(shape);
  for (auto term = terms.rbegin(); term != terms.rend(); ++term)
    bench.commands.launch(kernels::Accumulate{bench.commands.view(*term), bench.commands.view(total)}, shape);
  EXPECT_TRUE(bench.run(generated) == bench.run(precompiled));
}

TEST(Slabs, AProductAndItsSumAreOneLoopWithoutAnIntermediate) {
  Bench bench;
  const BlockRef matrices = bench.output({20, 6, 9});
  const BlockRef vectors = bench.output({20, 1, 9});
  const BlockRef products = bench.scratch({20, 6, 9});
  const BlockRef sums = bench.scratch({20, 6});
  const BlockRef result = bench.output({20, 6});
  apply_to(bench.commands, Function::multiply, {matrices, vectors}, products);
  bench.commands.launch(kernels::ReduceRows{products, sums, kernels::Reduction::sum}, 120, 9);
  apply_to(bench.commands, Function::tanh, {sums}, result);

  const Plan plan = bench.plan({}, cpu_target);
  ASSERT_EQ(plan.phases.size(), 1);
  ASSERT_EQ(plan.phases[0].size(), 1);
  EXPECT_EQ(slabs_of(plan.phases[0][0].commands), 20);
  const std::vector<cpu::Stage> stages = cpu::stages_of(plan.phases[0][0], true);
  ASSERT_EQ(stages.size(), 2);
  std::set<BlockId> touched;
  for (const tracing::Stream& stream : stages[0].nest.streams) touched.insert(stream.operand->block);
  EXPECT_EQ(touched, (std::set{matrices.id(), vectors.id(), sums.id()}));
}

TEST(Slabs, ACheapInputWaitsForItsOnlyUser) {
  Bench bench;
  const BlockRef matrix = bench.output({128, 128});
  const BlockRef negated = bench.scratch(matrix.shape());
  const BlockRef copied = bench.scratch(matrix.shape());
  const BlockRef result = bench.output(matrix.shape());
  apply_to(bench.commands, Function::negate, {matrix}, negated);
  bench.commands.copy(matrix, copied);
  apply_to(bench.commands, Function::add, {negated, TensorView(copied).transposed()}, result);

  const Plan plan = bench.plan({}, cpu_target);
  ASSERT_EQ(plan.phases.size(), 2);
  EXPECT_EQ(plan.phases[1].at(0).unstored, std::set{negated.id()});
}

}  // namespace
}  // namespace ganglion::test
