#include "engine/ir/commands.hpp"
#include "engine/model/node_builder.hpp"
#include "nodes/registry.hpp"
#include "tests/support/support.hpp"

namespace ganglion::test {
namespace {

void check_closed_loop(DeviceKind device) {
  int visits = 0;
  Registry registry = standard_nodes();
  registry.push_back({.name = "Doubler",
                      .ports = {{"input"}},
                      .blocks = {{"output"}},
                      .tasks = {{"visit"}},
                      .build = [&](NodeBuilder& builder) {
                        const BlockRef input = builder.input(0);
                        const BlockRef output = builder.add_block("output", Role::output, {1, 1});
                        builder.add_task("visit", Stage::forward, [=, &visits](Commands& commands) {
                          commands.host({input}, {output}, [&](std::span<Array> values) {
                            ++visits;
                            values[1].values<float>()[0] = 2 * values[0].values<float>()[0];
                          });
                        });
                      }});
  Diagnostics diagnostics("test.yaml");
  const Project project = project_of(
      "nodes: {last: {type: Delay, shape: [1, 1], inputs: some/host}, more: {type: Expression, formula: x + 1, inputs: "
      "last},"
      "odd: {type: Expression, formula: step % 2}, some: {type: If, inputs: odd, nodes: {host: {type: Doubler, inputs: "
      "more}}}}");
  Simulation simulation(build_model(project, registry, diagnostics), {.backend = {.device = device}});
  simulation.run(6);
  EXPECT_EQ(floats(simulation, "some/host.output"), std::vector<float>{14});
  EXPECT_EQ(visits, 3);
  EXPECT_EQ(simulation.plan().round_trips, std::vector<std::string>{"some/host visit"});
}

TEST(Host, ClosesALoopOnTheCpu) { check_closed_loop(DeviceKind::cpu); }

TEST(Host, ClosesALoopOnTheGpu) {
  SKIP_WITHOUT_GPU();
  check_closed_loop(DeviceKind::cuda);
}

}  // namespace
}  // namespace ganglion::test
