// Each test records many cases as one program, since a GPU compiles once for each program.
#include "kernels/math/join.hpp"
#include "tests/engine/mirror.hpp"

namespace ganglion::test {
namespace {

TEST_P(OnEveryExecutor, ElementKernelsTakeTheUsualViews) {
  Mirror mirror(1);
  const auto block = [&](const Shape& shape) { return TensorView(mirror.block(shape)); };
  mirror.copy(block({37, 19}).transposed(), block({19, 37}));
  mirror.copy(block({19, 37}), block({37, 19}).transposed());
  mirror.copy(block({2, 5, 3, 7}).transposed(1, 2), block({2, 3, 5, 7}));
  mirror.subtract(block({6, 9}), block({9}), block({6, 9}));
  mirror.subtract(block({6, 1}), block({1, 9}), block({6, 9}));
  mirror.subtract(block({3, 1, 5}), block({1}), block({3, 4, 5}));
  mirror.add(block({8, 5}).sliced(0, 2, 3), block({6, 5}).sliced(0, 1, 3, 2));
  mirror.add(block({11}).sliced(0, 10, 11, -1), block({33}).sliced(0, 2, 11, 3));
  mirror.add(block({4, 4}).at(0, 1).at(0, 2), block({3}).at(0, 1));
  mirror.copy(block({3, 4200}).sliced(1, 4199, 4200, -1), block({3, 4200}));  // the CPU cuts such rows
  mirror.add(block({130, 70}).transposed(), block({130, 70}).transposed());
  const TensorView pairs = block({5, 8});
  mirror.add(pairs.sliced(1, 0, 4, 2), pairs.sliced(1, 1, 4, 2));
  mirror.expect_same_on(GetParam().request);
}

TEST_P(OnEveryExecutor, ElementKernelsTakeRandomViews) {
  Mirror mirror(2);
  for (int trial = 0; trial < 40; ++trial) {
    Shape shape(1 + mirror.below(5));
    for (std::int64_t& length : shape) length = 1 + mirror.below(5);
    Shape smaller(shape.begin() + mirror.below(static_cast<int>(shape.size())), shape.end());
    for (std::int64_t& length : smaller) length = mirror.below(3) == 0 ? 1 : length;
    const TensorView broadcast = mirror.scattered(smaller);
    const TensorView result = mirror.scattered(shape);
    if (trial % 2 == 0) {
      mirror.add(broadcast, result);
    } else {
      mirror.subtract(mirror.scattered(shape), broadcast, result);
    }
  }
  mirror.expect_same_on(GetParam().request);
}

// Commands over a few blocks, so that each waits for others in every way, and some results need not be stored.
void add_random_chain(Mirror& mirror, int side) {
  const Shape cube{side, side, side};
  const BlockRef signs = mirror.block(cube, 1);
  std::vector<BlockRef> pool{mirror.block(cube), mirror.block(cube)};
  for (const int source : {0, 1}) pool.push_back(mirror.temporary(BlockRef(pool[source])));
  for (int command = 0; command < 14; ++command) {
    const int target = mirror.below(4);
    const int count = mirror.below(4) == 0 ? side / 2 : side;
    const auto view_of = [&](int index) {
      TensorView view = pool[index % 4];
      if (mirror.below(3) == 0) view = view.transposed(mirror.below(2), 2);
      if (mirror.below(6) == 0) view = view.sliced(mirror.below(3), side - 1, side, -1);
      return view.sliced(0, mirror.below(side - count + 1), count);
    };
    const TensorView to = view_of(target);
    const TensorView from = view_of(target + 1 + mirror.below(3));
    if (mirror.below(5) == 0) mirror.clear(pool[target]);
    if (command % 5 == 4) {
      const TensorView factor = command == 4 ? TensorView(signs).at(0, 0) : TensorView(signs).sliced(0, 0, count);
      mirror.product(from, factor, to, Access::add);
    } else if (const int kind = mirror.below(3); kind == 0) {
      mirror.copy(from, to);
    } else if (kind == 1) {
      mirror.add(from, to);
    } else {
      mirror.subtract(from, view_of(target + 1).at(1, 0).at(0, 0), to);
    }
  }
}

TEST_P(OnEveryExecutor, StridedCommandsWaitForEachOther) {
  for (const unsigned seed : {3, 4}) {
    Mirror mirror(seed);
    for (const int side : {2, 5, 12, 18}) add_random_chain(mirror, side);
    mirror.expect_same_on(GetParam().request);
  }
}

// So little that the resident kernel has one thread.
TEST_P(OnEveryExecutor, ATinyStepTakesStridedViews) {
  Mirror mirror(5);
  const TensorView square = mirror.block({2, 2});
  const TensorView between = mirror.temporary(mirror.block({2, 2}));
  mirror.add(square.transposed(), between);
  mirror.copy(between, square.transposed());
  mirror.expect_same_on(GetParam().request);
}

// state = state × weights[t] + input[:, t], with the time in the middle, in front and at the end of a block.
TEST_P(OnEveryExecutor, ViewsMoveAlongAnyAxisInALoop) {
  constexpr int batch = 3;
  constexpr int steps = 5;
  constexpr int width = 4;
  std::mt19937 random(6);
  const Values inputs = whole_numbers(random, batch * steps * width);
  const Values weights = whole_numbers(random, steps * width * width, 1);
  Bench bench;
  const TensorView input = bench.output({batch, steps, width}, inputs);
  const TensorView matrices = bench.output({steps, width, width}, weights);
  const TensorView history = bench.output({batch, width, steps});
  const TensorView state = bench.output({batch, width});
  const TensorView next = bench.scratch({batch, width});
  bench.commands.repeat(steps, true, [&](Commands& step) {
    step.product(state, matrices.now(0), next, Access::write);
    step.launch(kernels::Combine{step.view(next), step.view(input.now(1)), step.view(state), kernels::Operation::add},
                state.shape());
    step.copy(state, history.now(2));
  });

  Values expected(std::size_t{batch} * width * steps);
  for (int t = steps - 1; t >= 0; --t) {
    for (int place = 0; place < batch * width; ++place) {
      const int row = place / width;
      float sum = inputs[(row * steps + t) * width + place % width];
      for (int k = 0; k < width && t + 1 < steps; ++k)
        sum += expected[(row * width + k) * steps + t + 1] * weights[(t * width + k) * width + place % width];
      expected[place * steps + t] = sum;
    }
  }
  EXPECT_EQ(floats(bench.run(GetParam().request)[history.block]), expected);
}

}  // namespace
}  // namespace ganglion::test
