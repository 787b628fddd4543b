#include "nodes/signals/signal_inputs.hpp"

namespace ganglion::nodes {
namespace {

BlockRef checked_input(NodeBuilder& builder, int port, int rows, bool may_be_one) {
  BlockRef input = builder.gradientless_input(port);
  if (!input || input.size() == rows || (may_be_one && input.size() == 1)) return input;
  const std::string each = fmt::format("{} for each of the {} rows", may_be_one ? ", or one" : "", rows);
  builder.refuse_input(port, fmt::format("'{}' takes one value{}, not {}", builder.node().type->ports[port].name,
                                         rows > 1 ? each : "", shape_text(input.shape())));
}

}  // namespace

BlockRef signal_input(NodeBuilder& builder, int port, int rows) { return checked_input(builder, port, rows, true); }

BlockRef row_values(NodeBuilder& builder, int port, int rows) { return checked_input(builder, port, rows, false); }

}  // namespace ganglion::nodes
