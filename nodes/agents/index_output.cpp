#include "nodes/agents/index_output.hpp"

namespace ganglion::nodes {

BlockRef add_index_output(NodeBuilder& builder) {
  const BlockRef scores = builder.input(0);
  if (scores.columns() > largest_exact_index) refuse("it can choose among at most 16,777,216 values");
  Shape shape = scores.rank() >= 3 && !scores.holds_images() ? scores.shape() : Shape{scores.rows(), 1};
  shape.back() = 1;
  BlockRef output = builder.add_block("output", Role::output, shape);
  builder.edit(output).range = ValueRange{0, static_cast<float>(scores.columns() - 1), true};
  return output;
}

}  // namespace ganglion::nodes
