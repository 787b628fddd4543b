#include <cmath>
#include <limits>

#include "engine/model/node_builder.hpp"
#include "engine/runtime/checkpoints/checkpoint.hpp"
#include "engine/runtime/first_bad_block.hpp"
#include "kernels/math/join.hpp"
#include "tests/engine/bench.hpp"

namespace ganglion::test {
namespace {

template <class T>
std::vector<T> values_of(const Array& array) {
  return {array.values<T>().begin(), array.values<T>().end()};
}

template <class T>
Array array_of(const std::vector<T>& values) {
  Array array = Array::zeros(element_type_of<T>(), {std::ssize(values)});
  std::ranges::copy(values, array.values<T>().begin());
  return array;
}

TEST_P(OnEveryExecutor, ConversionsRoundAndSaturate) {
  using enum ElementType;
  using kernels::Long;
  constexpr int most = std::numeric_limits<int>::max();
  constexpr Long most_long = std::numeric_limits<Long>::max();
  Bench bench;
  const auto converted = [&](const BlockRef& from, ElementType type) {
    const BlockRef to = bench.output(from.shape(), {}, type);
    bench.commands.copy(from, to);
    return to.id();
  };
  const BlockRef fractions = bench.output({7}, {2.9F, -2.9F, 300, 3e9F, -1e30F, INFINITY, NAN});
  const BlockRef ties = bench.output({6}, {0x1.01p0F, 0x1.03p0F, 0x1.0102p0F, -3, 3.4e38F, NAN});
  const BlockRef longs = bench.output(array_of<Long>({(1LL << 40) + 1, -(1LL << 40), (1 << 24) + 1}));
  const BlockRef ints = bench.output(array_of<int>({most, -7}));
  const std::array ids{converted(fractions, u8), converted(fractions, i32), converted(fractions, i64),
                       converted(ties, bf16),    converted(longs, i32),     converted(longs, i64),
                       converted(longs, f32),    converted(ints, i64)};
  const std::vector<Array> results = bench.run(GetParam().request);
  EXPECT_EQ(values_of<std::uint8_t>(results[ids[0]]), (std::vector<std::uint8_t>{2, 0, 255, 255, 0, 255, 0}));
  EXPECT_EQ(values_of<int>(results[ids[1]]), (std::vector{2, -2, 300, most, -most - 1, most, 0}));
  EXPECT_EQ(values_of<Long>(results[ids[2]]),
            (std::vector<Long>{2, -2, 300, 3'000'000'000, -most_long - 1, most_long, 0}));
  EXPECT_EQ(values_of<std::uint16_t>(results[ids[3]]),
            (std::vector<std::uint16_t>{0x3F80, 0x3F82, 0x3F81, 0xC040, 0x7F80, 0x7FC0}));
  EXPECT_TRUE(results[ids[3]] == to_type(results[ties.id()], bf16)) << "the host rounds in another way";
  EXPECT_EQ(values_of<int>(results[ids[4]]), (std::vector{most, -most - 1, (1 << 24) + 1}));
  EXPECT_TRUE(results[ids[5]] == results[longs.id()]);
  EXPECT_EQ(floats(results[ids[6]]), (Values{0x1p40F, -0x1p40F, 0x1p24F}));
  EXPECT_EQ(values_of<Long>(results[ids[7]]), (std::vector<Long>{most, -7}));
}

// Each step takes the state through a temporary of its type, whose rounding must happen even in a register.
TEST_P(OnEveryExecutor, TypedBlocksKeepTheirTypeWhereverTheyLive) {
  using enum ElementType;
  constexpr int steps = 5;
  for (const Shape& shape : {Shape{1, 2}, Shape{37, 41}}) {
    std::mt19937 random(21);
    Values start = whole_numbers(random, element_count(shape), 20);
    for (float& value : start) value += 130;
    Bench bench;
    Commands& commands = bench.commands;
    const BlockRef increment = bench.output({1}, {1.25F});
    std::vector<std::array<BlockId, 3>> results;
    for (const ElementType type : {bf16, u8, i32, i64}) {
      const BlockRef state = bench.output(shape, start, type);
      const BlockRef sum = bench.scratch(shape);
      const BlockRef rounded = bench.scratch(shape, type);
      const BlockRef wide = bench.output(shape);
      const TensorView mirrored = bench.output({shape[1], shape[0]}, {}, type);
      const BlockRef cleared = bench.output(shape, start, type);
      commands.copy(state, sum);
      commands.launch(kernels::Accumulate{commands.view(increment), sum}, shape);
      commands.copy(sum, rounded);
      commands.copy(rounded, wide);
      commands.copy(wide, mirrored.transposed());
      commands.copy(mirrored.transposed(), state);
      commands.clear(cleared);
      results.push_back({state.id(), wide.id(), cleared.id()});
    }
    const std::vector<Array> blocks = bench.run(GetParam().request, steps);
    // From 128 to 256 a bf16 holds only whole numbers.
    Values expected = start;
    for (float& value : expected) value += steps;
    for (const auto& [state, wide, cleared] : results) {
      SCOPED_TRACE(name_of(blocks[state].type));
      EXPECT_EQ(floats(blocks[state]), expected);
      EXPECT_EQ(floats(blocks[wide]), expected);
      EXPECT_EQ(floats(blocks[cleared]), Values(start.size()));
    }
  }
}

TEST(TypedArrays, TakeOnlyWholeNumbersThatFit) {
  using enum ElementType;
  const auto fits = [](float value, ElementType type) { return to_type(array_of<float>({value}), type).has_value(); };
  EXPECT_TRUE(fits(255, u8) && fits(-9, i32) && fits(16'777'215, i64));
  EXPECT_FALSE(fits(256, u8) || fits(-1, u8) || fits(0.5F, i32) || fits(NAN, i64) || fits(16'777'216, i64));
}

// A node whose weight in bf16 doubles at every step, and which keeps it as a whole number too.
Model doubling_model(float start) {
  NodeType type{.name = "Doubling", .blocks = {{"output"}, {"weight"}, {"whole"}}, .tasks = {{"forward"}}};
  type.build = [](NodeBuilder& builder) {
    const BlockRef output = builder.add_block("output", Role::output, {1, 2});
    const BlockRef weight = builder.add_block("weight", Role::weight, {1, 2}, ElementType::bf16);
    const BlockRef whole = builder.add_block("whole", Role::state, {1, 2}, ElementType::i32);
    builder.add_task("forward", Stage::forward, [=](Commands& commands) {
      commands.copy(weight, output);
      commands.launch(kernels::Accumulate{output, output}, output);
      commands.copy(output, weight);
      commands.copy(output, whole);
    });
  };
  static const Registry registry{type};
  Diagnostics diagnostics("test.yaml");
  Model model = build_model(project_of("nodes: {it: {type: Doubling}}"), registry, diagnostics);
  EXPECT_EQ(diagnostics.text(), "");
  model.blocks[model.block_at("it.weight")].initial = [start] {
    return std::make_shared<const Array>(*to_type(Array::of_floats({1, 2}, Values{1, start}), ElementType::bf16));
  };
  return model;
}

TEST(TypedBlocks, AreWrittenTrackedAndSaved) {
  Simulation simulation(doubling_model(1), {.backend = on_cpu, .tracked = {{"it.weight"}}});
  simulation.write("it.weight", Array::of_floats({1, 2}, Values{1.5F, 257}));
  EXPECT_EQ(floats(simulation, "it.weight"), (Values{1.5F, 256}));
  EXPECT_TRUE(contains(refusal([&] {
                         simulation.write("it.whole", Array::of_floats({1, 2}, Values{1.5F, 2}));
                       }),
                       "'it.whole' holds whole numbers of the type i32"));
  Values tracked;
  simulation.run(2, [&](const Trace& trace) { tracked = floats(trace.blocks.at(0)); });
  EXPECT_EQ(tracked, (Values{3, 512, 6, 1024}));

  const TemporaryFolder folder;
  write_safetensors(folder / "saved.safetensors", checkpoint_of(simulation, {}));
  Simulation resumed(doubling_model(1), {.backend = on_cpu});
  Checkpoint(folder / "saved.safetensors").restore(resumed);
  resumed.run(1);
  EXPECT_EQ(resumed.read("it.weight").type, ElementType::bf16);
  EXPECT_EQ(values_of<int>(resumed.read("it.whole")), (std::vector{12, 2048}));
}

TEST(TypedBlocks, AreSearchedForNaN) {
  Simulation simulation(doubling_model(NAN), {.backend = on_cpu});
  EXPECT_THROW(checkpoint_of(simulation, {}), Diverged);
  BadBlockFinder finder(simulation.model(), *simulation.backend().device, simulation.memory());
  finder.run(simulation.program());
  EXPECT_EQ(finder.origin_of_any({simulation.model().block_at("it.output")}),
            "'it.weight', with a NaN at index 1 from before that step");
}

}  // namespace
}  // namespace ganglion::test
