#include "live/outline.hpp"

#include "tests/support/support.hpp"

namespace ganglion::test {
namespace {

bool mentions(const std::vector<live::OutlineRow>& rows, std::string_view text) {
  return std::ranges::any_of(rows, [&](const live::OutlineRow& row) {
    return row.detail.find(text) != std::string::npos || mentions(row.children, text);
  });
}

TEST(Outline, NamesTheBlocksThatAResidentPlanAdds) {
  const auto simulation = simulate(
      "nodes: {it: {type: Equations, weights: {W: {shape: [700, 700]}}, state: {v: {shape: 700, start: 1}}, "
      "code: v = tanh(v @ W), outputs: v}}",
      {.backend = {.device = DeviceKind::cuda, .executor = ExecutorKind::resident, .may_assume_gpu = true}});
  EXPECT_TRUE(mentions(live::outline_of(*simulation, simulation->program()).phases, "(sent)"));
}

}  // namespace
}  // namespace ganglion::test
