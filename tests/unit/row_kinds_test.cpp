#include "engine/ir/commands.hpp"
#include "engine/model/node_builder.hpp"
#include "nodes/registry.hpp"
#include "tests/support/support.hpp"

namespace ganglion::test {
namespace {

// Passes its input on as vectors, as the heads of attention would be.
NodeType heads_type() {
  return {.name = "Heads",
          .ports = {{"input"}},
          .blocks = {{"output"}},
          .tasks = {{"forward"}},
          .build = [](NodeBuilder& builder) {
            builder.set_row_kind(RowKind::vector);
            const BlockRef input = builder.input(0);
            const BlockRef output = builder.add_block("output", Role::output, input.shape());
            builder.add_task("forward", Stage::forward, [=](Commands& commands) {
              commands.copy(input, output, output.rows(), output.columns());
            });
          }};
}

class RowKinds : public testing::Test {
 protected:
  RowKinds() { registry_.push_back(heads_type()); }

  Model build(const std::string& nodes) {
    const Project project = project_of(
        "nodes: {image: {type: Constant, shape: [1, 2, 2, 2], value: [1, 2, 3, 4, 5, 6, 7, 8]},"
        "heads: {type: Heads, inputs: image}," +
        nodes + "}");
    return build_model(project, registry_, diagnostics);
  }

  std::vector<float> output_of(const std::string& nodes) {
    Model model = build(nodes);
    EXPECT_EQ(diagnostics.text(), "");
    Simulation simulation(std::move(model), {.backend = on_cpu});
    simulation.run(1);
    return floats(simulation, "it.output");
  }

  Diagnostics diagnostics{"p.yaml"};

 private:
  Registry registry_ = standard_nodes();
};

TEST_F(RowKinds, FourAxesAreAnImageUnlessANodeSaysOtherwise) {
  expect_near(output_of("it: {type: Reduce, inputs: image}"), {36});
  expect_near(output_of("it: {type: Reduce, inputs: heads}"), {3, 7, 11, 15});
  expect_near(output_of("it: {type: Slice, start: 1, inputs: image}"), {5, 6, 7, 8});
  expect_near(output_of("it: {type: Slice, start: 1, inputs: heads}"), {2, 4, 6, 8});
}

TEST_F(RowKinds, TheKindPassesFromInputsToOutputs) {
  expect_near(
      output_of("sum: {type: Expression, formula: x + y, inputs: [image, heads]}, it: {type: Reduce, inputs: sum}"),
      {6, 14, 22, 30});
  expect_near(
      output_of("both: {type: Join, inputs: [image, heads]}, it: {type: Slice, start: 1, end: 3, inputs: both}"),
      {2, 1, 4, 3, 6, 5, 8, 7});
  const Model model = build("norm: {type: LayerNorm, inputs: heads}, it: {type: Dense, units: 5, inputs: norm}");
  EXPECT_EQ(model.find_block("norm.scale")->shape, Shape{2});
  EXPECT_EQ(model.find_block("it.output")->shape, (Shape{1, 2, 2, 5}));
}

TEST_F(RowKinds, AReshapeMakesImagesAgain) {
  expect_near(
      output_of("again: {type: Reshape, shape: [2, 2, 2], inputs: heads}, it: {type: Pooling, size: 2, inputs: again}"),
      {4, 8});
}

TEST_F(RowKinds, WhatNeedsImagesRefusesVectors) {
  build("pool: {type: Pooling, size: 2, inputs: heads}, late: {type: Delay, shape: [1, 2, 2, 2], inputs: heads}");
  EXPECT_TRUE(contains(diagnostics.text(), "pool: it needs images"));
  EXPECT_TRUE(contains(diagnostics.text(), "late: a 'shape' of four axes stands for images"));
}

}  // namespace
}  // namespace ganglion::test
