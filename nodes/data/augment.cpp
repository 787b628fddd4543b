#include "tasks/data/augment.hpp"

#include <numbers>

#include "engine/model/node_builder.hpp"
#include "kernels/data/augment.hpp"
#include "nodes/layers/layer.hpp"

namespace ganglion::nodes {
namespace {

tasks::ImageChanges read_image_changes(const NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  constexpr float degree = std::numbers::pi_v<float> / 180;
  const tasks::ImageChanges changes{.shift = properties.integer("shift"),
                                    .flip = properties.boolean("flip"),
                                    .rotate = properties.number("rotate") * degree,
                                    .zoom = properties.number("zoom"),
                                    .shear = properties.number("shear") * degree};
  const BlockRef input = builder.input(0);
  if (changes.any() && (input.shape().size() != 4 || !builder.block(input).holds_images()))
    builder.refuse_input(0, fmt::format("only 'noise' works on {}; the other changes need images, which are [batch, "
                                        "channels, height, width]",
                                        shape_text(input.shape())));
  return changes;
}

void build_augment(NodeBuilder& builder) {
  tasks::Augment task{.changes = read_image_changes(builder), .deviation = builder.properties().number("noise")};
  task.input = task.changes.interpolates() ? Flow{builder.input(0), {}} : builder.differentiable_input(0);
  const Shape shape = task.input.value.shape();
  task.output = builder.add_flow("output", Role::output, shape, static_cast<bool>(task.input.delta));
  // Both counters are always there, so that a checkpoint fits whichever changes are switched on.
  task.map_stream = {builder.add_random_key("key"), builder.add_counter("runs")};
  task.noise_stream = {builder.add_random_key("noise_key"), builder.add_counter("noise_runs")};
  task.moved = task.changes.any() ? task.output.value : task.input.value;
  if (task.changes.any()) {
    task.maps = builder.add_block("maps", Role::scratch, {shape[0], kernels::affine_map_size});
    task.map_stream.first = builder.noise_offset(task.maps);
  }
  if (task.deviation > 0) {
    task.noise = builder.add_block("drawn_noise", Role::scratch, shape);
    task.noise_stream.first = builder.noise_offset(task.noise);
    if (task.maps) task.moved = builder.add_block("moved", Role::scratch, shape);
  }
  const auto is_given = [&](const Property& property) { return builder.properties().was_given(property.name); };
  if (std::ranges::none_of(builder.node().type->properties, is_given))
    builder.warn_property("shift", "it changes nothing; set 'shift', 'flip', 'rotate', 'zoom', 'shear' or 'noise'");
  builder.add_passes(task);
}

}  // namespace

NodeType augment() {
  using enum PropertyType;
  return {.name = "Augment",
          .summary =
              "Changes each row at random for training. It does nothing in evaluation, prediction and export, "
              "or in a network that does not learn.",
          .ports = {{"input", "images, or for noise alone any shape"}},
          .properties = {{.name = "shift",
                          .type = integer,
                          .help = "moves an image by up to this many whole pixels along each axis; zeros come in",
                          .fallback = "0",
                          .least = 0,
                          .most = 1'000'000},
                         {.name = "flip",
                          .type = boolean,
                          .help = "mirrors half of the images from left to right",
                          .fallback = "false"},
                         {.name = "rotate",
                          .type = number,
                          .help = "turns an image about its centre by up to this many degrees either way",
                          .fallback = "0",
                          .least = 0,
                          .most = 180},
                         {.name = "zoom",
                          .type = number,
                          .help = "scales an image by a factor from 1 - zoom to 1 + zoom",
                          .fallback = "0",
                          .least = 0,
                          .most = 1,
                          .excludes_most = true},
                         {.name = "shear",
                          .type = number,
                          .help = "slants an image sideways by up to this many degrees either way",
                          .fallback = "0",
                          .least = 0,
                          .most = 80},
                         {.name = "noise",
                          .type = number,
                          .help = "the standard deviation of the normal noise that is added last, to each value",
                          .fallback = "0",
                          .least = 0}},
          .blocks = {{"output", "the result, in the input's shape"}},
          .tasks = passing_tasks(),
          .build = build_augment,
          .traits = {.independent_rows = true, .is_identity_in_inference = true, .makes_nan = MakesNan::never}};
}

}  // namespace ganglion::nodes
