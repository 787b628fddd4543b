#include "kernels/signals/assertion.hpp"
#include "engine/model/node_builder.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

void build_assert(NodeBuilder& builder) {
  const BlockRef input = builder.gradientless_input(0);
  const BlockRef failed_run = builder.add_counter("failed_run");
  builder.add_task("check", Stage::forward,
                   tasks::unless_evaluating(tasks::launch(kernels::Check{input, builder.add_counter("runs"), failed_run,
                                                                         builder.properties().integer("after")},
                                                          1, input.size())));
  builder.built().io.assertion = Assertion{failed_run, builder.properties().text("message"), true};
}

}  // namespace

NodeType assertion() {
  return {.name = "Assert",
          .summary =
              "Fails the run, with exit status 1, unless every value of its input is above 0.5. The run stops a moment "
              "later and names the first failure.",
          .ports = {{"input", "any shape, such as a comparison's"}},
          .properties = {{.name = "message",
                          .type = PropertyType::text,
                          .help = "the message that is shown when the check fails",
                          .fallback = "its input is not raised"},
                         {.name = "after",
                          .type = PropertyType::integer,
                          .help = "the number of runs at the start that are not checked",
                          .fallback = "0",
                          .least = 0}},
          .tasks = {{"check", "checks the input"}},
          .build = build_assert,
          .traits = {.independent_rows = true}};
}

}  // namespace ganglion::nodes
