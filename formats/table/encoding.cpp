#include "formats/table/encoding.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/samples/row_hashes.hpp"
#include "formats/table/feature_choice.hpp"

namespace ganglion {
namespace {

// Whether fp32 may lose a column's differences, as it does those of Unix times or of places in one town. The numbers
// are then kept as doubles too, for `standardize` and for the warning about them, at three times the memory.
bool needs_doubles(const TableProfile& profile, std::size_t column) {
  constexpr std::size_t sample_size = 1000;
  // Up to this ratio of size to spread, rounding takes under 1e-5 of the spread. It starts to matter at 1e-3.
  constexpr double safe_ratio = 100;
  const std::size_t rows = profile.table().rows();
  std::vector<double> sample;
  for (std::size_t row = 0; row < rows; row += rows / sample_size + 1) {
    if (const std::optional<double> number = profile.peek_number(row, column)) sample.push_back(*number);
  }
  // Quartiles of the distinct values are misled neither by outliers nor by many zeros.
  std::ranges::sort(sample);
  sample.erase(std::unique(sample.begin(), sample.end()), sample.end());
  if (sample.empty()) return true;
  const double low = sample[sample.size() / 4];
  const double high = sample[sample.size() * 3 / 4];
  const double size = std::max(-low, high);
  const bool has_fractions = profile.count(column, CellKind::number) < profile.numbers(column);
  return size > 0x1p24 || (has_fractions && size > safe_ratio * (high - low));
}

class Encoder {
 public:
  Encoder(TableProfile& profile, const ColumnChoice& choice, std::vector<FeatureColumn> features, ColumnIndices targets)
      : profile_(profile),
        table_(profile.table()),
        choice_(choice),
        features_(std::move(features)),
        targets_(std::move(targets)),
        classes_(choice.classes) {
    for (const FeatureColumn& column : features_) categories_.emplace_back(column.categories);
    const ColumnIndices forced = find_all(profile, choice.categorical);
    for (const std::size_t column : targets_) {
      for (const std::string& name : choice.classes) {
        if (may_name_a_category(name)) profile.take_as_word(column, name);
      }
      const bool is_listed = std::ranges::any_of(profile.spellings(column, 10), [&](const std::string& spelling) {
        return !is_number(kind_of(spelling)) && classes_.find(spelling);
      });
      if (!is_listed && !holds_words(profile, column) && std::ranges::count(forced, column) == 0) continue;
      if (targets_.size() > 1) refuse("{} holds labels, so it must be the only target column", table_.place(column));
      if (!is_listed && std::ranges::count(forced, column) == 0) report_stray_number(profile, column);
      has_labels_ = true;
    }
  }

  // The type of the features is f32 or f64.
  SampleSet encode(ElementType type) {
    SampleSet set;
    std::vector<std::size_t> kept;
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      if (choice_.missing == Missing::drop && lacks_a_value(row)) {
        set.dropped_rows.push_back(static_cast<std::int64_t>(row));
      } else {
        kept.push_back(row);
      }
    }
    if (kept.empty()) refuse("every row lacks a value");
    const Shape shape{std::ssize(kept), std::ssize(features_)};
    limits::require_memory(element_count(shape) * element_size(type), "its features");
    Array features = Array::zeros(type, shape);
    Array targets = Array::zeros(ElementType::f64, {std::ssize(kept), std::ssize(targets_)});
    Array hashes = Array::zeros(ElementType::u64, {std::ssize(kept)});
    for (std::size_t index = 0; index < kept.size(); ++index) {
      const std::size_t first = index * features_.size();
      hashes.values<std::uint64_t>()[index] =
          type == ElementType::f32 ? encode_features(kept[index], features.values<float>().subspan(first))
                                   : encode_features(kept[index], features.values<double>().subspan(first));
      for (std::size_t i = 0; i < targets_.size(); ++i)
        targets.values<double>()[index * targets_.size() + i] = target(kept[index], targets_[i]);
    }
    profile_.errors().throw_if_any();
    if (!targets_.empty()) set.targets = Samples::of(std::move(targets), std::move(labels_));
    if (features_.empty()) return set;
    set.features = Samples::of(std::move(features));
    set.features->hashes = SharedArray::of(std::move(hashes));
    if (std::ranges::any_of(features_, [](const FeatureColumn& column) { return column.width() > 1; })) {
      for (const FeatureColumn& column : features_) set.features->widths.push_back(static_cast<int>(column.width()));
    }
    return set;
  }

  const std::vector<FeatureColumn>& features() const { return features_; }

 private:
  bool is_missing(std::size_t row, std::size_t column) const { return profile_.is_missing(row, column); }

  bool lacks_target(std::size_t row, std::size_t column) const {
    return is_missing(row, column) && !classes_.find(table_.cell(row, column));
  }

  bool lacks_a_value(std::size_t row) const {
    return std::ranges::any_of(features_, [&](const FeatureColumn& column) { return is_missing(row, column.place); }) ||
           std::ranges::any_of(targets_, [&](std::size_t column) { return lacks_target(row, column); });
  }

  double missing_value(std::size_t row, std::size_t column) const {
    if (choice_.missing != Missing::mean && choice_.missing != Missing::keep) profile_.report_missing(row, column);
    return NAN;
  }

  // A category becomes its index. Returns the row's hash, which takes the word instead, since indices shift.
  template <class Number>
  std::uint64_t encode_features(std::size_t row, std::span<Number> values) {
    RowHash hash;
    for (std::size_t index = 0; index < features_.size(); ++index) {
      const FeatureColumn& column = features_[index];
      const std::string_view cell = table_.cell(row, column.place);
      if (column.categories.empty()) {
        const std::optional<double> number = profile_.number(row, column.place);
        const double value = number ? *number : missing_value(row, column.place);
        values[index] = static_cast<Number>(value);
        hash.add_number(value);
      } else if (const std::optional<int> category = categories_[index].find(cell)) {
        values[index] = static_cast<Number>(*category);
        hash.add_word(cell);
      } else if (is_missing(row, column.place)) {
        hash.add_number(values[index] = static_cast<Number>(missing_value(row, column.place)));
      } else {
        profile_.errors().add("new category", table_.line(row), column.place, [&] {
          return fmt::format("{} was not in the training data.{}", quoted_start(cell),
                             suggest(cell, column.categories));
        });
      }
    }
    return hash.value();
  }

  double target(std::size_t row, std::size_t column) {
    if (lacks_target(row, column)) return missing_value(row, column);
    if (!has_labels_) return profile_.number(row, column).value_or(NAN);
    const auto [entry, is_new] = label_indices_.try_emplace(table_.cell(row, column), labels_.size());
    if (is_new) labels_.push_back({std::string(entry->first), table_.place(row, column)});
    return static_cast<double>(entry->second);
  }

  TableProfile& profile_;
  const Table& table_;
  const ColumnChoice& choice_;
  std::vector<FeatureColumn> features_;
  ColumnIndices targets_;
  Categories classes_;
  std::vector<Categories> categories_;
  bool has_labels_ = false;
  std::vector<Label> labels_;
  std::unordered_map<std::string_view, std::size_t> label_indices_;
};

std::vector<std::string> names_at(const Table& table, const ColumnIndices& places) {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < places.size() && !table.names().empty(); ++index)
    names.push_back(table.names()[places[index]]);
  return names;
}

}  // namespace

SampleSet encode_training_table(TableProfile& profile, const ColumnChoice& choice, DataRecipe& recipe,
                                std::vector<std::string>& warnings) {
  const ColumnIndices targets = find_all(profile, choice.targets);
  Encoder encoder(profile, choice, choose_features(profile, choice, warnings), targets);
  const bool is_precise = std::ranges::any_of(encoder.features(), [&](const FeatureColumn& column) {
    return column.categories.empty() && needs_doubles(profile, column.place);
  });
  SampleSet set = encoder.encode(is_precise ? ElementType::f64 : ElementType::f32);
  if (!set.dropped_rows.empty())
    warnings.push_back(fmt::format("{} of its {} rows lack a value, and are left out", set.dropped_rows.size(),
                                   profile.table().rows()));
  recipe.table_width = profile.table().columns();
  recipe.has_decimal_commas = profile.has_decimal_commas();
  recipe.columns = encoder.features();
  recipe.target_names = names_at(profile.table(), targets);
  return set;
}

SampleSet encode_table_by_recipe(TableProfile& profile, const ColumnChoice& choice, const DataRecipe& recipe) {
  const ColumnChoice own{.classes = recipe.classes, .missing = choice.missing};
  // Where both tables have names, a target that was given by its number need not be in the same place.
  const bool by_name = !choice.targets.empty() && !recipe.target_names.empty() && !profile.table().names().empty() &&
                       std::ranges::count(recipe.target_names, "") == 0;
  const ColumnIndices targets = find_all(profile, by_name ? recipe.target_names : choice.targets);
  // Only the training rows tell whether an offset is to be subtracted, so these keep all their digits.
  return Encoder(profile, own, locate_features(profile, recipe), targets).encode(ElementType::f64);
}

Samples encode_target_table(TableProfile& profile, const ColumnChoice& choice, std::vector<std::string>& names) {
  ColumnIndices targets = find_all(profile, choice.targets);
  for (std::size_t column = 0; column < profile.table().columns() && choice.targets.empty(); ++column) {
    const bool is_an_id = profile.table().columns() > 1 && ((column == 0 && counts_the_rows(profile.table(), column)) ||
                                                            detect_identifier(profile, column) == Identifier::yes);
    if (!is_an_id && !is_index_or_padding(profile, column)) targets.push_back(column);
  }
  if (targets.empty()) refuse("it has no column of targets");
  names = names_at(profile.table(), targets);
  return *Encoder(profile, choice, {}, targets).encode(ElementType::f64).targets;
}

}  // namespace ganglion
