#include "nodes/data/dataset/padded_statistics.hpp"

#include <cmath>

#include "nodes/data/dataset/missing.hpp"
#include "nodes/data/dataset/padding.hpp"
#include "nodes/data/dataset/pairing.hpp"
#include "nodes/layers/lengths.hpp"

namespace ganglion::nodes {
namespace {

std::int64_t stored_row(Picks picks, std::int64_t sample) { return picks.empty() ? sample : picks[sample]; }

bool has_a_row_for_each_sample(const Samples& rows, Picks picks, std::int64_t samples) {
  return rows.widths.empty() && (!picks.empty() || rows.rows() == samples);
}

// Null unless the block holds a length for each of that many training samples, just as a Dataset stores it.
const DataPart* dataset_of_lengths(const Model& model, const std::string& block, std::int64_t samples) {
  const NodeId id = model.owner_of(block);
  const Node& node = model.graph.nodes[id];
  const Data* data = data_of(model, id);
  if (data == nullptr || block != node.address + ".features" || data->of_features ||
      node.properties.number("scale") != 1 || data->training.samples != samples)
    return nullptr;
  const DataPart& part = data->training;
  const bool fits =
      has_a_row_for_each_sample(part.features, part.picks, samples) && element_count(data->sample_shape) == 1;
  return fits ? &part : nullptr;
}

// The time steps that count in each stored row, and none in a row that is not trained on. Empty if they are not known.
std::optional<Samples> counted_steps(const Model& model, const std::vector<KnownLengths>& signs, const Samples& rows,
                                     Picks picks, std::int64_t samples) {
  const DataPart* lengths = nullptr;
  for (const KnownLengths& sign : signs) {
    if (lengths == nullptr) lengths = dataset_of_lengths(model, sign.block, samples);
  }
  if (lengths == nullptr || rows.values.is_mapped || !has_a_row_for_each_sample(rows, picks, samples))
    return std::nullopt;
  Array counts = Array::zeros(ElementType::f32, {rows.rows()});
  for (std::int64_t sample = 0; sample < samples; ++sample)
    counts.values<float>()[stored_row(picks, sample)] = lengths->features.values.at(stored_row(lengths->picks, sample));
  return Samples::of(std::move(counts));
}

// Values are filled in before the lengths are known. That is right only if the padding did not move the means.
void refuse_means_of_padding(NodeBuilder& builder, const Data& data) {
  const std::vector<KnownLengths> signs = lengths_after(builder.model(), builder.id(), "features");
  const Samples& rows = data.training.features;
  const std::optional<Samples> counts =
      counted_steps(builder.model(), signs, rows, data.training.picks, data.training.samples);
  const Grouping grouping(data.recipe.row_shape);
  const std::vector<float> used = data.recipe.fill_values();
  const std::vector<double>& offsets = data.recipe.offsets;
  if (!counts || used.size() != grouping.size || (!offsets.empty() && offsets.size() != grouping.size)) return;
  const Statistics right =
      statistics_of(with_unknown_padding(rows, *counts, data.sample_shape[0]), {}, grouping, offsets);
  for (std::size_t entry = 0; entry < grouping.size; ++entry) {
    const float mean = right.mean.values<float>()[entry];
    if (std::abs(mean - used[entry]) <= 1e-4F * right.deviation.values<float>()[entry] + 1e-6F * std::abs(mean))
      continue;
    builder.refuse_property("missing", fmt::format("the sequences are padded, as '{}' shows, and the means would count "
                                                   "the padding; pad with NaN, or fill the values in beforehand",
                                                   signs[0].node->address));
  }
}

void measure_without_padding(NodeBuilder& builder, const Data& data, bool of_targets) {
  const std::string name = of_targets ? "targets" : "features";
  const std::vector<KnownLengths> signs = lengths_after(builder.model(), builder.id(), name);
  if (signs.empty()) return;
  const Samples& rows = of_targets ? *data.training.targets : data.training.features;
  const Picks picks = of_targets ? Picks{} : Picks(data.training.picks);
  std::optional<Samples> counts = counted_steps(builder.model(), signs, rows, picks, data.training.samples);
  if (!counts) {
    if (of_targets ? data.targets_may_lack_values : data.features_may_lack_values) return;
    const char* property = of_targets ? "standardize_targets" : "standardize";
    builder.refuse_property(
        property, fmt::format("the sequences are padded, as '{}' shows, and '{}' would count the padding; it can leave "
                              "that out only if arrays in memory hold the sequences and their lengths, so give those "
                              "to two Datasets, or standardize the sequences beforehand",
                              signs[0].node->address, property));
  }
  const Shape shape = of_targets ? data.recipe.target_shape : data.sample_shape;
  // The editor builds a model at each edit, and most of those never run.
  const std::shared_future<Statistics> statistics =
      std::async(std::launch::deferred, [rows, shape, counts = std::move(*counts),
                                         offsets = of_targets ? data.recipe.target_offsets : data.recipe.offsets] {
        return statistics_of(with_unknown_padding(rows, counts, shape[0]), {}, Grouping(shape), offsets);
      });
  const auto replace = [&](const char* statistic, Array Statistics::*values) {
    const std::string block = (of_targets ? "target_" : "") + std::string(statistic);
    if (builder.model().find_block(builder.node().address + "." + block) == nullptr) return;
    builder.edit(builder.own_block(block)).initial = [statistics, values] {
      return std::make_shared<const Array>(statistics.get().*values);
    };
  };
  replace("mean", &Statistics::mean);
  replace("deviation", &Statistics::deviation);
  replace("mean_remainder", &Statistics::mean_remainder);
}

// The gradient within the padding is 0, but 0 times NaN is NaN.
void refuse_to_learn_from_nan_padding(const NodeBuilder& builder) {
  const Model& model = builder.model();
  for (const NodeId id : model.running_order()) {
    const Node& node = model.graph.nodes[id];
    if (!is_recurrent_without_length(node) || node.inputs[0]->source != builder.id() ||
        node.inputs[0]->block != "features" || !model.training[model.trainer_of(id)].learns ||
        node.tasks_off.contains("update"))
      continue;
    const std::vector<KnownLengths> signs = lengths_after(model, builder.id(), "features");
    if (signs.empty()) return;
    builder.refuse_property("missing", fmt::format("the padded sequences hold NaN, which would spread to the weights "
                                                   "of '{}'; wire '{}' to its 'length' too",
                                                   node.address, signs[0].block));
  }
}

}  // namespace

void leave_padding_out(NodeBuilder& builder) {
  const Data& data = *data_of(builder.model(), builder.id());
  // A prediction takes its statistics from training, and sounds have left their own padding out already.
  if (!builder.model().queries.empty() || builder.properties().has("random_rows")) return;
  if (missing_policy(builder) == Missing::mean) refuse_means_of_padding(builder, data);
  if (data.of_features && !data.training.lengths) measure_without_padding(builder, data, false);
  if (data.of_targets) measure_without_padding(builder, data, true);
  if (data.features_may_lack_values && !data.training.features.values.is_mapped)
    refuse_to_learn_from_nan_padding(builder);
}

}  // namespace ganglion::nodes
