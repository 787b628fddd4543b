#include "tasks/data/streams.hpp"

#include "kernels/data/advance.hpp"
#include "kernels/data/windows.hpp"
#include "tasks/losses/loss.hpp"

namespace ganglion::tasks {

void NextWindows::execute(Commands& commands) const {
  const bool testing = commands.mode() == Mode::evaluation && test_text;
  const BlockRef& read = testing ? test_text : text;
  const auto take = [&]<class Kernel>() {
    commands.launch(Kernel{.text = read,
                           .position = position,
                           .key = testing ? BlockRef{} : shuffle_key,
                           .codes = codes,
                           .next_codes = targets,
                           .length = read.size(),
                           .batch = share.total,
                           .first_row = share.first},
                    codes);
  };
  if (read.type() == ElementType::u8) {
    take.operator()<kernels::TakeByteWindows>();
  } else {
    take.operator()<kernels::TakeWideWindows>();
  }
  OneHot{codes, one_hot}.execute(commands);
  commands.launch(kernels::Advance{.counter = position, .amount = share.total}, position);
}

void NextWave::execute(Commands& commands) const {
  const int steps = features.size() / features.length(0);
  for (const bool of_targets : {false, true}) {
    kernels::Oscillate kernel = settings;
    kernel.time = time;
    kernel.output = of_targets ? targets : features;
    kernel.ahead = of_targets ? settings.ahead : 0;
    commands.launch(kernel, features.length(0), steps);
  }
  commands.launch(kernels::Advance{.counter = time, .amount = steps}, time);
}

}  // namespace ganglion::tasks
