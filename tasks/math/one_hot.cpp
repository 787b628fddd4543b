#include "tasks/math/one_hot.hpp"

#include "kernels/math/one_hot.hpp"

namespace ganglion::tasks {

void OneHot::execute(Commands& commands) const {
  commands.launch(kernels::OneHot{.index = indices, .output = output}, output);
}

}  // namespace ganglion::tasks
