#include "nodes/data/dataset/classes.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/model/block.hpp"
#include "formats/table/categories.hpp"

namespace ganglion::nodes {
namespace {

template <class Mapping>
Samples mapped(const Samples& targets, Mapping index_of) {
  Array indices = Array::zeros(ElementType::f32, targets.values.shape);
  const std::span<float> values = indices.values<float>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const float value = targets.values.at(i);
    values[i] =
        std::isnan(value) ? value : static_cast<float>(index_of(value, i / (values.size() / targets.rows()) + 1));
  }
  return Samples::of(std::move(indices));
}

Samples from_numbers(const Samples& targets, const std::vector<std::string>& classes) {
  const auto count = static_cast<int>(classes.size());
  if (count > 1 && targets.row_shape().back() == count) return targets;  // one-hot
  std::map<float, int> numbered;
  for (int index = 0; index < count; ++index) {
    if (const std::optional<double> number = parse_number(classes[index]); number && std::isfinite(*number))
      numbered[static_cast<float>(*number)] = index;
  }
  return mapped(targets, [&](float value, std::size_t row) {
    if (std::ssize(numbered) == count) {
      if (!numbered.contains(value))
        refuse("row {} has the label {}, which is none of the classes {}", row, value, list_text(classes));
      return numbered.at(value);
    }
    if (!ValueRange{value, value, std::floor(value) == value}.holds_indices(count))
      refuse("row {} has the label {}, and the classes {} are numbered from 0 to {}", row, value, list_text(classes),
             count - 1);
    return static_cast<int>(value);
  });
}

}  // namespace

std::vector<std::string> classes_in(const Samples& targets, std::vector<std::string>& warnings) {
  std::vector<std::string> spellings;
  for (const Label& label : targets.labels) spellings.push_back(label.name);
  if (targets.has_fixed_order) return spellings;
  const Categories classes = Categories::sorted(spellings);
  if (!classes.ambiguous_names().empty()) {
    refuse(
        "{}: the labels {} differ only in case; list the classes in 'classes', with each spelling that is a class of "
        "its own",
        targets.labels[0].place, classes.ambiguous_names());
  }
  for (const Label& label : targets.labels) {
    const std::string& name = classes.names()[classes.find(label.name).value_or(0)];
    if (name == label.name) continue;
    warnings.push_back(fmt::format("{}: {} is taken as {}; 'classes' can tell them apart", label.place,
                                   quoted_start(label.name), quoted_start(name)));
    break;
  }
  if (std::string slip = classes.find_look_alikes(); !slip.empty()) warnings.push_back("the labels " + slip);
  return classes.names();
}

Samples as_indices(const Samples& targets, const std::vector<std::string>& classes, bool may_name_in_order) {
  if (classes.empty() && !targets.labels.empty()) {
    refuse("{}: {} is a label, and the training targets are numbers; 'classes' can name those", targets.labels[0].place,
           quoted_start(targets.labels[0].name));
  }
  if (classes.empty()) return targets;
  if (targets.labels.empty()) return from_numbers(targets, classes);
  const Categories known(classes);
  const auto is_known = [&](const Label& label) { return known.find(label.name).has_value(); };
  if (may_name_in_order && targets.has_fixed_order && targets.labels.size() == classes.size() &&
      std::ranges::none_of(targets.labels, is_known))
    return {targets.values, {}};
  std::vector<int> indices;
  for (const Label& label : targets.labels) {
    if (!is_known(label))
      refuse("{}: {} is none of the classes.{}", label.place, quoted_start(label.name), suggest(label.name, classes));
    indices.push_back(known.find(label.name).value_or(0));
  }
  return mapped(targets, [&](float label, std::size_t /*row*/) { return indices[static_cast<std::size_t>(label)]; });
}

}  // namespace ganglion::nodes
