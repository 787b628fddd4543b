#include "tests/engine/bench.hpp"

namespace ganglion::test {

BlockRef Bench::output(const Shape& shape, const Values& values, ElementType type) {
  return output(values.empty() ? Array::zeros(type, shape) : to_type(Array::of_floats(shape, values), type).value());
}

BlockRef Bench::output(Array values) {
  BlockRef block = scratch(values.shape, values.type);
  blocks.back().role = Role::state;
  blocks.back().initial = [initial = std::make_shared<const Array>(std::move(values))] { return initial; };
  kept.back() = true;
  return block;
}

BlockRef Bench::scratch(const Shape& shape, ElementType type) {
  const auto id = static_cast<BlockId>(blocks.size());
  blocks.push_back({.address = "block" + std::to_string(id), .role = Role::scratch, .type = type, .shape = shape});
  kept.push_back(false);
  return {id, blocks.back()};
}

std::vector<Array> Bench::run(const BackendRequest& request, int steps) const {
  const Backend backend = choose_backend(request, program, Model{});
  Memory memory(*backend.device, blocks, true);
  const Plan planned = plan(backend.passes, backend.target(Precision::fp32));
  const std::unique_ptr<Executor> executor = backend.device->prepare(planned, memory, backend.executor);
  executor->run(steps);
  EXPECT_EQ(memory.damaged_blocks(), std::vector<std::string>{});
  std::vector<Array> results(blocks.size());
  for (BlockId id = 0; id < std::ssize(blocks); ++id) {
    if (kept[id]) results[id] = memory.read(id);
  }
  return results;
}

Values whole_numbers(std::mt19937& random, std::int64_t count, int most) {
  Values values(count);
  for (float& value : values) value = static_cast<float>(static_cast<int>(random() % (2 * most + 1)) - most);
  return values;
}

std::vector<int> indices_of(const StridedLayout& layout) {
  std::vector<int> indices{layout.offset};
  for (const auto& [length, stride] : layout.axes) {
    std::vector<int> longer;
    for (const int start : indices) {
      for (int index = 0; index < length; ++index) longer.push_back(start + index * stride);
    }
    indices = std::move(longer);
  }
  return indices;
}

std::string mistake(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::logic_error& error) {
    return error.what();
  }
  return "nothing was refused";
}

void OnEveryExecutor::SetUp() {
  if (GetParam().request.device == DeviceKind::cuda) {
    SKIP_WITHOUT_GPU();
  }
}

INSTANTIATE_TEST_SUITE_P(, OnEveryExecutor,
                         testing::Values(NamedBackend{"cpu", {DeviceKind::cpu, ExecutorKind::cpu}},
                                         NamedBackend{"cpu_unfused", {DeviceKind::cpu, ExecutorKind::stepwise}},
                                         NamedBackend{"stepwise", {DeviceKind::cuda, ExecutorKind::stepwise}},
                                         NamedBackend{"graph", {DeviceKind::cuda, ExecutorKind::graph}},
                                         NamedBackend{"resident", {DeviceKind::cuda, ExecutorKind::resident}}),
                         [](const auto& tested) { return tested.param.name; });

}  // namespace ganglion::test
