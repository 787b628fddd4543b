#include "nodes/losses/class_weights.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "nodes/data/dataset/pairing.hpp"
#include "nodes/losses/targets.hpp"

namespace ganglion::nodes {
namespace {

constexpr const char* weights_key = "class_weights";

// Over the training rows, how much of each column is yes and how much is no.
struct ClassCounts {
  std::vector<double> yes;
  std::vector<double> no;
};

ClassCounts count_classes(const NodeBuilder& loss) {
  const TargetOrigin origin = origin_of_target(loss);
  const Data* data = data_of(loss.model(), origin.wire->source);
  std::optional<Samples> samples;
  if (data != nullptr && origin.keeps_columns && origin.wire->block == "targets")
    samples = counted_targets(loss, *data, Split::training);
  if (!samples || !samples->widths.empty()) {
    loss.refuse_property(
        weights_key,
        "'balanced' counts the classes in the targets of a Dataset, and this target or its 'length' is computed or "
        "comes from elsewhere; list the weights instead");
  }
  const std::size_t columns = loss.input(0).columns();
  const bool are_indices = origin.is_one_hot || loss.input(1).size() != loss.input(0).size();
  const std::size_t width = samples->size() / samples->rows();
  ClassCounts counts{std::vector<double>(columns), std::vector<double>(columns)};
  double indices = 0;
  for (std::int64_t sample = 0; sample < data->training.samples; ++sample) {
    for (std::size_t place = 0; place < width; ++place) {
      const double value = samples->values.at(sample * data->stride * width + place);
      if (std::isnan(value)) continue;
      if (!are_indices) {
        counts.yes[place % columns] += value;
        counts.no[place % columns] += 1 - value;
      } else if (value >= 0 && value < static_cast<double>(columns)) {
        ++counts.yes[static_cast<std::size_t>(value)];
        ++indices;
      }
    }
  }
  for (std::size_t column = 0; column < columns && are_indices; ++column)
    counts.no[column] = indices - counts.yes[column];
  return counts;
}

// As in scikit-learn, every class gets the same total. One that never occurs keeps the weight 1.
std::vector<float> balanced_weights(const NodeBuilder& loss, bool has_sigmoid) {
  ClassCounts counts = count_classes(loss);
  const bool is_multi_label = has_sigmoid && counts.yes.size() > 1;
  if (has_sigmoid && !is_multi_label) counts.yes.insert(counts.yes.begin(), counts.no[0]);
  const double total = std::accumulate(counts.yes.begin(), counts.yes.end(), 0.0);
  const auto present = static_cast<double>(std::ranges::count_if(counts.yes, [](double count) { return count > 0; }));
  std::vector<float> weights(counts.yes.size(), 1);
  for (std::size_t index = 0; index < weights.size(); ++index) {
    const double wanted = is_multi_label ? counts.no[index] : total / present;
    if (counts.yes[index] > 0 && wanted > 0) weights[index] = static_cast<float>(wanted / counts.yes[index]);
  }
  return weights;
}

float written_weight(const NodeBuilder& loss, const yaml::Value& value) {
  const std::optional<double> number = value.is_scalar() ? parse_number(value.text) : std::nullopt;
  if (!number || *number < 0 || !std::isfinite(static_cast<float>(*number))) {
    loss.refuse_property(weights_key, fmt::format("a class's weight must be a number of at least 0, not '{}'",
                                                  yaml::to_flow_text(value)));
  }
  return static_cast<float>(*number);
}

std::vector<float> written_weights(const NodeBuilder& loss, std::size_t count) {
  const yaml::Value& written = loss.properties().written(weights_key);
  std::vector<float> weights(count, 1);
  if (written.is_list() && written.items.size() != count) {
    loss.refuse_property(weights_key, fmt::format("'class_weights' lists {}, and there are {} classes",
                                                  counted(std::ssize(written.items), "weight"), count));
  }
  for (std::size_t index = 0; index < written.items.size(); ++index)
    weights[index] = written_weight(loss, written.items[index]);
  const auto& classes = loss.block(loss.input(1)).classes;
  std::vector<std::string> names = classes ? *classes : std::vector<std::string>{};
  while (names.size() < count) names.push_back(std::to_string(names.size()));
  names.resize(count);
  for (const yaml::Entry& entry : written.entries) {
    auto found = std::ranges::find(names, entry.key);
    if (found == names.end()) found = std::ranges::find(names, folded(entry.key), folded);
    if (found == names.end())
      loss.refuse_property(weights_key, fmt::format("there is no class '{}' among {}", entry.key, list_text(names)));
    weights[found - names.begin()] = written_weight(loss, entry.value);
  }
  if (std::ranges::max(weights) == 0) loss.refuse_property(weights_key, "every class has the weight 0");
  return weights;
}

}  // namespace

ClassWeights read_class_weights(const NodeBuilder& loss, bool has_sigmoid) {
  const std::size_t columns = loss.input(0).columns();
  // A prediction has no targets to count, and no use for weights.
  if (!loss.properties().has(weights_key) || !loss.model().queries.empty()) return {std::vector<float>(columns, 1)};
  const bool is_binary = has_sigmoid && columns == 1;
  const std::vector<float> weights = loss.properties().text(weights_key) == "balanced"
                                         ? balanced_weights(loss, has_sigmoid)
                                         : written_weights(loss, is_binary ? 2 : columns);
  return is_binary ? ClassWeights{{weights[1]}, weights[0]} : ClassWeights{weights};
}

}  // namespace ganglion::nodes
