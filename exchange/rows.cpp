#include "exchange/rows.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "nodes/equations/row_analysis.hpp"

namespace ganglion::exchange {
namespace {

struct Wiring {
  PortKind kind;
  Shape shape;
  bool has_rows;  // it follows from an input, and not from weights and constants alone
};

// A node's output that follows from an input.
struct RowBlock {
  BlockId id;
  bool mixes_rows;
  Shape shape;
  std::vector<Wiring> wires;
};

std::vector<RowBlock> blocks_with_rows(const Model& model, const Dependencies& dependencies) {
  std::set<BlockId> with_rows(dependencies.inputs.begin(), dependencies.inputs.end());
  std::vector<RowBlock> found;
  // A node's blocks are made after those that it reads, unless it closes a cycle.
  for (const BlockId id : dependencies.blocks) {
    if (!model.blocks[id].can_be_wired() || is_stored(model.blocks[id]) || with_rows.contains(id)) continue;
    const Node& node = node_of(model, id);
    RowBlock block{id, model.nodes[model.owner_of(id)].results.mixes_rows, model.blocks[id].shape, {}};
    for (std::size_t port = 0; port < node.inputs.size(); ++port) {
      const std::optional<BlockId> wired = wired_block(model, node, port);
      if (wired && dependencies.blocks.contains(*wired))
        block.wires.push_back({model.port_kind(node, port), model.blocks[*wired].shape, with_rows.contains(*wired)});
    }
    if (!node.runs_ahead() && std::ranges::none_of(block.wires, &Wiring::has_rows)) continue;
    with_rows.insert(id);
    found.push_back(std::move(block));
  }
  return found;
}

bool has_equations(const Model& model, BlockId block) {
  return model.nodes[model.owner_of(block)].equations != nullptr;
}

struct RowsOfEquations {
  bool stay_apart;
  std::string obstacle;  // why a row's result depends on its batch, if that is known
};

// Of the results that a wire may carry or that are the answer, each must have a row for each of the batch's.
RowsOfEquations rows_of_equations(const Model& model, NodeId id, const Dependencies& dependencies, BlockId answer,
                                  const std::set<BlockId>& with_rows, std::int64_t batch) {
  const Node& node = model.graph.nodes[id];
  equations::Batch rows{batch, {}};
  for (std::size_t port = 0; port < node.inputs.size(); ++port) {
    const std::optional<BlockId> input = wired_block(model, node, port);
    // One that the answer does not need must still fit.
    const bool is_idle = input && !dependencies.blocks.contains(*input) && !is_stored(model.blocks[*input]) &&
                         model.blocks[*input].shape[0] == batch;
    rows.inputs.push_back(is_idle || (input && with_rows.contains(*input)));
  }
  std::vector<std::string> results;
  for (const BlockId block : model.nodes[id].blocks) {
    if (block != answer && !with_rows.contains(block)) continue;
    const auto name = equations::result_at(*model.nodes[id].equations, model.blocks[block].address);
    if (!name) return {false, ""};
    results.push_back(*name);
  }
  if (results.empty()) return {true, ""};
  const equations::RowAnalysis analysis(model, id, rows);
  std::string obstacle = analysis.obstacle_to(results, true);
  const bool stay_apart = obstacle.empty() && std::ranges::all_of(results, [&](const std::string& name) {
                            return analysis.has_rows(name);
                          });
  return {stay_apart, std::move(obstacle)};
}

bool mixes(const RowBlock& block) {
  if (block.mixes_rows) return true;
  std::size_t rank = block.shape.size();
  for (const Wiring& wire : block.wires) rank = std::max(rank, wire.shape.size());
  return std::ranges::any_of(block.wires, [&](const Wiring& wire) {
    // Broadcasting lines up the last axes, so the rows of an input with fewer axes meet another axis than the batch.
    const bool broadcasts = wire.kind == PortKind::broadcast;
    return wire.has_rows && (wire.kind == PortKind::matrix || (broadcasts && wire.shape.size() < rank));
  });
}

}  // namespace

bool repeats_a_row(const Node& node) {
  const auto repeats = node.type->traits.repeats_a_row;
  return repeats != nullptr && node.properties.has("shape") && node.properties.sizes("shape").size() >= 2 &&
         repeats(node.properties);
}

bool mixes_rows(const Model& model, const Dependencies& dependencies) {
  return std::ranges::any_of(blocks_with_rows(model, dependencies),
                             [&](const RowBlock& block) { return !has_equations(model, block.id) && mixes(block); });
}

std::string tied_rows_text(const std::string& obstacle, std::int64_t batch) {
  return fmt::format(
      "{}, so a row alone would not get the answer that it gets in a batch of {}. Write where(learning, a, b) if "
      "only training needs the whole batch, or set the batch to 1 if you mean each row to stand alone",
      obstacle, batch);
}

void refuse_equations_that_tie_rows(const Model& model, const Dependencies& dependencies, BlockId answer,
                                    std::int64_t batch) {
  std::set<BlockId> with_rows(dependencies.inputs.begin(), dependencies.inputs.end());
  for (const RowBlock& block : blocks_with_rows(model, dependencies)) with_rows.insert(block.id);
  for (const NodeId id : dependencies.nodes) {
    if (!model.nodes[id].equations) continue;
    const std::string obstacle = rows_of_equations(model, id, dependencies, answer, with_rows, batch).obstacle;
    if (!obstacle.empty()) refuse("{}: {}", model.graph.nodes[id].address, tied_rows_text(obstacle, batch));
  }
}

bool keeps_rows_apart(const Model& model, const Dependencies& dependencies, BlockId answer, std::int64_t batch) {
  const auto is_plain = [&](BlockId id) {
    const Block& block = model.blocks[id];
    if (is_stored(block)) return true;
    if (model.may_be_skipped(model.owner_of(id))) return false;
    if (is_input(model, id)) return block.shape[0] == batch;
    return block.role != Role::state && (node_of(model, id).type->traits.independent_rows || has_equations(model, id));
  };
  const auto treats_rows_alike = [&](const RowBlock& block) {
    return !mixes(block) && block.shape[0] == batch && std::ranges::all_of(block.wires, [&](const Wiring& wire) {
      return wire.has_rows || wire.shape[0] == 1 || wire.shape.size() < block.shape.size() ||
             wire.kind == PortKind::matrix;
    });
  };
  if (!std::ranges::all_of(dependencies.blocks, is_plain)) return false;
  std::set<BlockId> with_rows(dependencies.inputs.begin(), dependencies.inputs.end());
  for (const RowBlock& block : blocks_with_rows(model, dependencies)) {
    if (!has_equations(model, block.id) && !treats_rows_alike(block)) return false;
    with_rows.insert(block.id);
  }
  return std::ranges::all_of(dependencies.nodes, [&](NodeId id) {
    return !model.nodes[id].equations ||
           rows_of_equations(model, id, dependencies, answer, with_rows, batch).stay_apart;
  });
}

}  // namespace ganglion::exchange
