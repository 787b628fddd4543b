// What a user sets, and what a user demands.
#include "engine/model/node_builder.hpp"
#include "kernels/signals/assertion.hpp"
#include "nodes/registry.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

void build_slider(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const float value = properties.number("value");
  if (value < properties.number("low") || value > properties.number("high")) {
    builder.refuse_property("value", fmt::format("'value' is {}, which is not from {} to {}", value,
                                                 properties.number("low"), properties.number("high")));
  }
  builder.add_constant("output", Array::of_floats({1, 1}, {&value, 1}));
}

void build_assert(NodeBuilder& builder) {
  const BlockRef input = builder.gradientless_input(0);
  const BlockRef failed_run = builder.add_counter("failed_run");
  builder.add_task("check", Stage::forward,
                   tasks::unless_evaluating(tasks::launch(kernels::Check{input, builder.add_counter("runs"), failed_run,
                                                                         builder.properties().integer("after")},
                                                          1, input.size())));
  builder.built().assertion = Assertion{failed_run, builder.properties().text("message")};
}

}  // namespace

NodeType slider() {
  using enum PropertyType;
  return {.name = "Slider",
          .summary = "One value on the device, which a front can change between steps without a new plan.",
          .properties = {{.name = "value", .type = number, .help = "at the start", .fallback = "0", .live = true},
                         {.name = "low", .type = number, .help = "the least value", .fallback = "0"},
                         {.name = "high", .type = number, .help = "the greatest value", .fallback = "1"}},
          .blocks = {{"output", "[1, 1]"}},
          .build = build_slider,
          .control = Control{"value", "low", "high"}};
}

NodeType assertion() {
  return {.name = "Assert",
          .summary =
              "Fails the run, with exit status 1, unless every value of its input is raised. The run stops a moment "
              "later and names the first failure.",
          .ports = {{"input", "any shape, such as a comparison's"}},
          .properties = {{.name = "message",
                          .type = PropertyType::text,
                          .help = "what the failure means",
                          .fallback = "its input is not raised"},
                         {.name = "after",
                          .type = PropertyType::integer,
                          .help = "the runs that it lets pass first",
                          .fallback = "0",
                          .least = 0}},
          .tasks = {{"check", "checks the input"}},
          .build = build_assert};
}

}  // namespace ganglion::nodes
