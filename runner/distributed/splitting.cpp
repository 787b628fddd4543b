#include "runner/distributed/splitting.hpp"

#include <algorithm>

#include "nodes/equations/row_analysis.hpp"

namespace ganglion::runner {
namespace {

class SplitCheck {
 public:
  SplitCheck(const Model& whole, const Model& own) : whole_(whole), own_(own) {}

  // Empty if there is none.
  std::string obstacle_in(NodeId id) const {
    const Node& node = own_.graph.nodes[id];
    const BuiltNode& built = own_.nodes[id];
    if (std::ranges::count(built.io.rings, HostRing::Direction::source, &HostRing::direction) > 0)
      return "it reads from the host, which one process alone can do";
    if (own_.training[id].learns &&
        std::ranges::none_of(own_.order.members[id], [&](NodeId member) { return takes_rows(member); }))
      return "it learns from no Dataset, Text or Wave with a batch of several rows, so every rank would do the same "
             "work";
    if (built.equations && own_.share) return obstacle_in_equations(id);
    if (!takes_rows(id))
      return own_.share && built.results.draws_noise
                 ? "its input is no share of the batch, so the ranks would draw different noise for it"
                 : "";

    if (node.is(Nesting::unit)) return "its signal comes from the rows of the batch, so the ranks could disagree";
    if (!node.type->traits.independent_rows) {
      return fmt::format(
          "a {} cannot work on a share of the batch, since its type does not declare 'independent_rows' "
          "(a plug-in may; otherwise run it without MPI)",
          node.type->name);
    }
    if (!built.results.why_learning_mixes_rows.empty()) return built.results.why_learning_mixes_rows;
    for (std::size_t port = 0; port < node.inputs.size(); ++port) {
      if (node.inputs[port] && own_.port_kind(node, port) == PortKind::matrix && has_rows(*node.inputs[port]))
        return "its matrix is made of the rows of the batch";
    }
    const Block* output = own_.find_block(node.address + ".output");
    if (built.results.mixes_rows || (output != nullptr && !has_the_batch_first(*output)))
      return "it mixes the rows of the batch";
    return "";
  }

  // State must be gathered for a checkpoint.
  bool can_be_gathered(const Block& block) const {
    const Block* all = whole_.find_block(block.address);
    const std::optional<std::size_t> axis = all != nullptr ? split_axis(all->shape, block.shape) : std::nullopt;
    return all != nullptr && (!axis || (block.role != Role::weight && scaled(block.shape, *axis) == all->shape));
  }

 private:
  std::string obstacle_in_equations(NodeId id) const {
    const Node& node = own_.graph.nodes[id];
    equations::Batch batch{own_.share->total, {}};
    for (const std::optional<Wire>& wire : node.inputs) {
      batch.inputs.push_back(wire && has_rows(*wire));
      if (!batch.inputs.back()) continue;
      const Block& input = *own_.find_block(own_.graph.nodes[wire->source].address + "." + wire->block);
      if (!has_the_batch_first(input)) return "its input '" + input.address + "' does not have the batch first";
    }
    std::string obstacle =
        equations::RowAnalysis(whole_, id, batch).obstacle_on_ranks(equations::runs_a_rule(own_, id));
    if (!obstacle.empty() || own_.training[own_.trainer_of(id)].window == 1) return obstacle;
    // A checkpoint holds a window's working blocks by their numbers, and a single row needs other blocks than several.
    const auto is_same = [&](BlockId own, BlockId all) {
      return own_.blocks[own].address == whole_.blocks[all].address;
    };
    if (std::ranges::equal(own_.nodes[id].blocks, whole_.nodes[id].blocks, is_same)) return "";
    return "with so few rows on a rank, its window keeps other values than with the whole batch; use fewer ranks";
  }

  Shape scaled(Shape shape, std::size_t axis) const {
    shape[axis] = shape[axis] * own_.share->total / own_.share->rows;
    return shape;
  }

  bool has_the_batch_first(const Block& block) const {
    return block.shape[0] == own_.share->rows && scaled(block.shape, 0) == whole_.find_block(block.address)->shape;
  }

  bool has_rows(const Wire& wire) const {
    const std::string address = own_.graph.nodes[wire.source].address + "." + wire.block;
    const Block* block = own_.find_block(address);
    return block != nullptr && block->shape != whole_.find_block(address)->shape;
  }

  bool takes_rows(NodeId id) const {
    return std::ranges::any_of(own_.graph.nodes[id].inputs,
                               [&](const std::optional<Wire>& wire) { return wire && has_rows(*wire); });
  }

  const Model& whole_;
  const Model& own_;
};

}  // namespace

std::optional<std::size_t> split_axis(const Shape& whole, const Shape& own) {
  if (whole == own) return std::nullopt;
  return std::ranges::mismatch(whole, own).in2 - own.begin();
}

std::vector<std::string> obstacles_to_splitting(const Model& whole, const Model& own) {
  std::vector<std::string> obstacles;
  if (own.ranks->in_job().count == 1) return obstacles;
  const SplitCheck check(whole, own);
  for (const NodeId id : own.running_order()) {
    if (const std::string cause = check.obstacle_in(id); !cause.empty())
      obstacles.push_back(own.graph.nodes[id].address + ": " + cause);
  }
  for (const Block& block : own.blocks) {
    if (obstacles.empty() && block.is_carried() && !check.can_be_gathered(block))
      obstacles.push_back(block.address + ": its shape depends on the batch, and it has no part for each row");
  }
  if (obstacles.empty() && !own.share)
    obstacles.emplace_back("it has no Dataset, Text or Wave whose batch they could share");
  return obstacles;
}

}  // namespace ganglion::runner
