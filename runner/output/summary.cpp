#include "runner/output/summary.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "runner/output/table.hpp"

namespace ganglion::runner {
namespace {

std::string output_shapes(const Model& model, const Node& node) {
  std::vector<std::string> shapes;
  for (const Described& described : node.declared_blocks()) {
    const auto found = model.block_ids.find(node.address + "." + described.name);
    // What a user lists as an output is one, even if it is also a state.
    if (found == model.block_ids.end() || (model.blocks[found->second].is_carried() && !node.type->names_its_inputs))
      continue;
    const std::string shape = shape_text(model.blocks[found->second].shape);
    shapes.push_back(shapes.empty() ? shape : described.name + " " + shape);
  }
  return fmt::format("{}", fmt::join(shapes, ", "));
}

}  // namespace

std::string summary_text(const Model& model) {
  std::vector<TextRow> rows{{"Node", "Type", "Weights", "Output"}};
  std::int64_t total = 0;
  for (const NodeId id : model.running_order()) {
    const Node& node = model.graph.nodes[id];
    std::int64_t weights = 0;
    for (const BlockId block : model.nodes[id].blocks) {
      if (model.blocks[block].role == Role::weight) weights += model.blocks[block].size();
    }
    total += weights;
    rows.push_back({node.address, node.type->name, weights > 0 ? with_commas(weights) : "",
                    node.is(Nesting::leaf) ? output_shapes(model, node) : ""});
  }
  rows.push_back({"Total", "", with_commas(total)});
  return (model.graph.name.empty() ? "" : printable(model.graph.name) + "\n") + table_text(rows, {2});
}

}  // namespace ganglion::runner
