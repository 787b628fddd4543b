#include "tasks/data/augment.hpp"

#include "kernels/data/augment.hpp"
#include "kernels/data/counter.hpp"
#include "tasks/math/join.hpp"

namespace ganglion::tasks {

void Augment::forward(Commands& commands) const {
  // Unlike the mode, this also holds outside a network, where a data set's rows pass on their way to one.
  if (!commands.adapts() || (!maps && !noise))
    return commands.copy(input.value, output.value, output.value.rows(), output.value.columns());
  if (maps) {
    commands.launch(kernels::DrawAffineMap{.key = map_stream.key,
                                           .runs = map_stream.runs,
                                           .maps = maps,
                                           .first = map_stream.first / kernels::affine_map_size,
                                           .shift = changes.shift,
                                           .flips = changes.flip ? 1 : 0,
                                           .rotate = changes.rotate,
                                           .zoom = changes.zoom,
                                           .shear = changes.shear},
                    maps);
    commands.launch(kernels::Advance{.counter = map_stream.runs, .amount = 1}, map_stream.runs);
    const int width = moved.length(3);
    commands.launch(kernels::WarpImages{.input = input.value,
                                        .maps = maps,
                                        .output = moved,
                                        .channels = moved.length(1),
                                        .height = moved.length(2),
                                        .width = width,
                                        .interpolates = changes.interpolates() ? 1 : 0},
                    moved.size() / width, width);
  }
  if (!noise) return;
  Draw{.stream = noise_stream, .output = noise, .distribution = kernels::Distribution::normal, .scale = deviation}
      .execute(commands);
  CombineForward{kernels::Operation::add, moved, noise, output.value}.execute(commands);
}

void Augment::backward(Commands& commands) const {
  if (!input.delta) return;
  if (!maps) return CombineBackward{kernels::Operation::add, input, {input.value, {}}, output.delta}.execute(commands);
  const int width = moved.length(3);
  commands.launch(kernels::ShiftImagesBack{.output_delta = output.delta,
                                           .maps = maps,
                                           .input_delta = input.delta,
                                           .channels = moved.length(1),
                                           .height = moved.length(2),
                                           .width = width},
                  moved.size() / width, width);
}

}  // namespace ganglion::tasks
