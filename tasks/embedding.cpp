#include "tasks/embedding.hpp"

#include "kernels/embed.hpp"

namespace ganglion::tasks {

void Embedding::forward(Commands& commands) const {
  commands.launch(
      kernels::LookUp{
          .index = indices, .table = weights.value, .output = output.value, .symbols = weights.value.length(0)},
      indices.size(), weights.value.length(1));
}

void Embedding::backward(Commands& commands) const {
  commands.launch(
      kernels::LookUpBackward{
          .indices = indices, .output_delta = output.delta, .table_delta = weights.delta, .uses = indices.size()},
      weights.value);
}

}  // namespace ganglion::tasks
