// Programs made by hand, without a project, and a way to run them on each executor.
#pragma once

#include <random>

#include "engine/ir/commands.hpp"
#include "tests/support/support.hpp"

namespace ganglion::test {

using Values = std::vector<float>;

struct Bench {
  std::vector<Block> blocks;
  std::vector<bool> kept;
  Program program;
  Commands commands{blocks, program, "test"};

  Bench() = default;
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;

  // A block that is wanted after the step, and one that is not. Without values they start as zeros.
  BlockRef output(const Shape& shape, const Values& values = {}, ElementType type = ElementType::f32);
  BlockRef output(Array values);
  BlockRef scratch(const Shape& shape, ElementType type = ElementType::f32);

  Plan plan(Passes passes = {}, Target target = {}) const { return make_plan(program, blocks, kept, passes, target); }

  // The kept blocks after some steps, and an empty array for each other one. It fails the test if a guard is damaged.
  std::vector<Array> run(const BackendRequest& request, int steps = 1) const;
};

// Small whole numbers, whose sums and products are exact in any order.
Values whole_numbers(std::mt19937& random, std::int64_t count, int most = 4);

// The block's index of each of a layout's values, in row-major order.
std::vector<int> indices_of(const StridedLayout& layout);

// The message of the std::logic_error that `action` throws.
std::string mistake(const std::function<void()>& action);

struct NamedBackend {
  const char* name;
  BackendRequest request;
};

class OnEveryExecutor : public testing::TestWithParam<NamedBackend> {
 protected:
  void SetUp() override;
};

}  // namespace ganglion::test
