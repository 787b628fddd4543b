#include "nodes/data/alphabet.hpp"

namespace ganglion::nodes {

Port alphabet_port() { return {"alphabet", "a Text's alphabet"}; }

std::vector<float> read_alphabet(NodeBuilder& builder) {
  const Block& block = builder.block(builder.gradientless_input(1));
  if (block.role != Role::constant || !block.initial)
    builder.refuse_input(1, "'alphabet' needs constant code points, such as a Text's 'alphabet'");
  const std::shared_ptr<const Array> points = block.initial();
  return {points->values<float>().begin(), points->values<float>().end()};
}

}  // namespace ganglion::nodes
