#include "tasks/data/random.hpp"

#include "kernels/data/counter.hpp"
#include "tasks/math/join.hpp"

namespace ganglion::tasks {

void Draw::execute(Commands& commands) const {
  commands.launch(kernels::Draw{.key = stream.key,
                                .runs = stream.runs,
                                .output = output,
                                .columns = output.columns(),
                                .kind = distribution,
                                .offset = offset,
                                .scale = scale,
                                .probability = probability,
                                .first = stream.first},
                  output);
  commands.launch(kernels::Advance{.counter = stream.runs, .amount = 1}, stream.runs);
}

void DropoutForward::execute(Commands& commands) const {
  if (commands.mode() != Mode::learning) return commands.copy(input, output, output.rows(), output.columns());
  Draw{.stream = stream,
       .output = mask,
       .distribution = kernels::Distribution::bernoulli,
       .scale = 1 / (1 - rate),
       .probability = 1 - rate}
      .execute(commands);
  CombineForward{kernels::Operation::multiply, input, mask, output}.execute(commands);
}

}  // namespace ganglion::tasks
