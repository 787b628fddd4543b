// A batch of small products costs a GPU less as an element kernel, which shares a phase's launch and fuses with what
// follows, than as a call of the library. The resident kernel can call no library at all.
#include "engine/compiler/passes/passes.hpp"
#include "engine/ir/strided_operands.hpp"

namespace ganglion {

bool is_small_batched_product(const Command& command) {
  // One thread forms each sum, and no value is reused. Within these it takes about as long as a launch.
  constexpr int deepest = 64;
  constexpr std::int64_t most_work = std::int64_t{1} << 21U;
  return command.is_batched_product() && command.product().depth <= deepest && command.work() <= most_work;
}

void expand_batched_products(Program& program, const std::vector<Block>& blocks, bool all) {
  for (Command& command : program) {
    if (Program* body = command.body(); body != nullptr && all) expand_batched_products(*body, blocks, all);
    if (all ? command.is_batched_product() : is_small_batched_product(command))
      command = as_element_kernel(command.task, command.product(), blocks);
  }
}

}  // namespace ganglion
