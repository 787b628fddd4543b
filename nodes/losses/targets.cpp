#include "nodes/losses/targets.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "nodes/data/arrays.hpp"
#include "nodes/data/dataset/padding.hpp"
#include "nodes/data/dataset/pairing.hpp"

namespace ganglion::nodes {
namespace {

const Wire& target_wire(const NodeBuilder& loss) { return *loss.node().inputs[1]; }

std::optional<ValueRange> range_at_port(const NodeBuilder& loss, int port) {
  const Wire& wire = *loss.node().inputs[port];
  const Data* data = data_of(loss.model(), wire.source);
  if (data == nullptr || wire.block != "features") return loss.block(loss.input(port)).range;
  if (data->of_features || !data->feature_range.valid()) return std::nullopt;
  const ValueRange& stored = data->feature_range.get();
  if (stored.least > stored.most) return stored;
  const float scale = loss.graph().nodes[wire.source].properties.number("scale");
  const auto [least, most] = std::minmax({scale * stored.least, scale * stored.most});
  return ValueRange{least, most, stored.whole && std::floor(scale) == scale};
}

const DataPart* part_in(const Data& data, Split split) {
  if (split == Split::training) return &data.training;
  const std::optional<DataPart>& part = split == Split::test ? data.test : data.validation;
  return part ? &*part : nullptr;
}

// Null unless the wire carries them as a Dataset stores them.
const Samples* stored_lengths(const NodeBuilder& loss, Split split) {
  const Wire& wire = *loss.node().inputs[loss_length_port];
  const Data* data = data_of(loss.model(), wire.source);
  const DataPart* part = data != nullptr ? part_in(*data, split) : nullptr;
  if (part == nullptr) return nullptr;
  if (wire.block == "lengths") return &*part->lengths;
  const bool is_plain = !data->of_features && loss.graph().nodes[wire.source].properties.number("scale") == 1;
  return wire.block == "features" && is_plain ? &part->features : nullptr;
}

}  // namespace

TargetOrigin origin_of_target(const NodeBuilder& loss) {
  const Model& model = loss.model();
  const auto size_of = [&](const Wire& wire) {
    return model.blocks[model.block_at(model.graph.nodes[wire.source].address + "." + wire.block)].size();
  };
  for (TargetOrigin origin{&target_wire(loss)};;) {
    const Node& node = model.graph.nodes[origin.wire->source];
    const ValueFlow flow = node.type->traits.values;
    const bool makes_one_hot = node.type->name == "OneHot" && !origin.is_one_hot;
    if (flow == ValueFlow::computed && !makes_one_hot) return origin;
    const Wire& input = *node.inputs[0];
    const bool is_whole = makes_one_hot || (flow == ValueFlow::copied && size_of(input) == size_of(*origin.wire));
    // A part of a one-hot vector has other classes than the indices.
    if (makes_one_hot && !origin.keeps_columns) return origin;
    origin = {&input, origin.is_one_hot || makes_one_hot, origin.keeps_columns && is_whole};
  }
}

KnownTargets known_targets(const NodeBuilder& loss) {
  const Model& model = loss.model();
  if (model.graph.nodes[target_wire(loss).source].type->traits.makes_nan == MakesNan::never_a_whole_row)
    return KnownTargets::some_in_each_row;
  std::set<NodeId> seen;
  for (std::vector<const Wire*> open{&target_wire(loss)}; !open.empty();) {
    const Wire& wire = *open.back();
    open.pop_back();
    const Node& node = model.graph.nodes[wire.source];
    if (const Data* data = data_of(model, wire.source)) {
      if (wire.block == "targets" ? data->targets_may_lack_values : data->features_may_lack_values)
        return KnownTargets::unsure;
      continue;
    }
    if (node.type->traits.makes_nan != MakesNan::never) return KnownTargets::unsure;
    if (!seen.insert(wire.source).second) continue;
    for (const std::optional<Wire>& input : node.inputs) {
      if (input) open.push_back(&*input);
    }
  }
  return KnownTargets::all;
}

std::optional<Samples> counted_targets(const NodeBuilder& loss, const Data& data, Split split) {
  const DataPart& part = *part_in(data, split);
  if (!loss.input(loss_length_port)) return part.targets;
  const Samples* lengths = stored_lengths(loss, split);
  const Samples& targets = *part.targets;
  const int steps = loss.input(0).length(1);
  if (lengths == nullptr || std::cmp_not_equal(lengths->size(), part.samples) || targets.rows() != part.samples ||
      !targets.widths.empty() || targets.values.is_mapped || targets.size() / targets.rows() % steps != 0)
    return std::nullopt;
  return with_unknown_padding(targets, *lengths, steps);
}

std::optional<ValueRange> target_range(const NodeBuilder& loss) {
  const std::optional<ValueRange> whole = range_at_port(loss, 1);
  const Data* data = data_of(loss.model(), target_wire(loss).source);
  if (!whole || !loss.input(loss_length_port) || data == nullptr || target_wire(loss).block != "targets") return whole;
  ValueRange all{INFINITY, -INFINITY, true};
  for (const Split split : {Split::training, Split::validation, Split::test}) {
    if (part_in(*data, split) == nullptr) continue;
    const std::optional<Samples> targets = counted_targets(loss, *data, split);
    if (!targets) return whole;
    const ValueRange own = range_of(targets->values);
    all = {std::min(all.least, own.least), std::max(all.most, own.most), all.whole && own.whole};
  }
  return all;
}

void check_row_weights(const NodeBuilder& loss, int port) {
  const BlockRef input = loss.input(0);
  const BlockRef weights = loss.input(port);
  if (weights.size() != input.rows() && (weights.size() != input.length(0) || input.rank() == 1)) {
    loss.refuse_input(port, fmt::format("the weights have the shape {} and the input {}, but there must be one weight "
                                        "for each row or for each sample",
                                        shape_text(weights.shape()), shape_text(input.shape())));
  }
  const Wire& wire = *loss.node().inputs[port];
  const Data* data = data_of(loss.model(), wire.source);
  if (data != nullptr && (wire.block == "features" ? data->of_features : data->of_targets))
    loss.refuse_input(port, "standardized weights are negative for some rows; read them as they are");
  if (const std::optional<ValueRange> range = range_at_port(loss, port); range && range->least < 0)
    loss.refuse_input(port, fmt::format("a row's weight must be at least 0, but these {}", range->text()));
}

const char* standardizing_property(const NodeBuilder& loss) {
  const Wire& wire = target_wire(loss);
  const Data* data = data_of(loss.model(), wire.source);
  if (data != nullptr && wire.block == "features" && data->of_features) return "standardize";
  return data != nullptr && wire.block == "targets" && data->of_targets ? "standardize_targets" : nullptr;
}

bool has_binary_targets(const NodeBuilder& loss) {
  if (loss.input(0).columns() > 1) {
    const Data* data = data_of(loss.model(), target_wire(loss).source);
    return data != nullptr && target_wire(loss).block == "targets" && data->has_one_hot_targets;
  }
  const std::optional<ValueRange> range = target_range(loss);
  return range && range->whole && range->least == 0 && range->most == 1;
}

}  // namespace ganglion::nodes
