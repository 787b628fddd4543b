// The nodes that give earlier inputs. What they hold is state, with the batch first and the oldest values first.
#include <algorithm>

#include "base/error.hpp"
#include "exchange/to_onnx/writer.hpp"

namespace ganglion::exchange {
namespace {

using It = const Exported&;

// The queue without its oldest part, and with the node's input at its end.
std::string pushed(It it, const std::string& queue, Shape sample) {
  const std::int64_t length = sample[0];
  sample[0] /= it.properties().integer("steps");
  std::string newest = it.writer.reshaped(it.inputs[0], sample);
  if (sample[0] == length) return newest;
  return it.writer.add("Concat", {it.writer.range(queue, 1, sample[0], length), newest}, {{"axis", std::int64_t{1}}});
}

Shape delay_shape(It it) {
  Shape shape = it.block.shape;
  if (const int steps = it.properties().integer("steps"); steps > 1 || shape.size() == 1)
    shape.insert(shape.begin() + 1, steps);
  return shape;
}

std::string delay(It it) {
  if (it.node.inputs[1]) refuse("it has a 'start', and the state of an exported model starts from zeros");
  if (std::ranges::any_of(it.properties().values("initial").values<float>(), [](float value) { return value != 0; }))
    refuse("its 'initial' is not 0, and the state of an exported model starts from zeros");
  std::string past = it.states({"past"}, delay_shape(it))[0];
  if (delay_shape(it) == it.block.shape) return past;
  return it.writer.reshaped(it.writer.range(past, 1, 0, 1), sample_of(it.block.shape));
}

void latch_delay(It it) { it.keep("past", pushed(it, it.node.address + ".past", sample_of(delay_shape(it)))); }

std::string history(It it) {
  std::string queue = pushed(it, it.states({"past"}, it.block.shape)[0], sample_of(it.block.shape));
  it.keep("past", queue);
  return queue;
}

}  // namespace

Exporters memory_exporters() { return {{"Delay", delay, "output", latch_delay}, {"History", history}}; }

}  // namespace ganglion::exchange
