#include "tasks/data/wave.hpp"

#include "kernels/data/counter.hpp"

namespace ganglion::tasks {

void NextWave::execute(Commands& commands) const {
  const int steps = features.size() / features.length(0);
  for (const bool of_targets : {false, true}) {
    kernels::GenerateWave kernel = settings;
    kernel.time = time;
    kernel.output = of_targets ? targets : features;
    kernel.ahead = of_targets ? settings.ahead : 0;
    commands.launch(kernel, features.length(0), steps);
  }
  commands.launch(kernels::Advance{.counter = time, .amount = steps}, time);
}

}  // namespace ganglion::tasks
