#include "tasks/data/text.hpp"

#include "kernels/data/counter.hpp"
#include "kernels/data/text.hpp"
#include "tasks/math/one_hot.hpp"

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

}  // namespace ganglion::tasks
