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

class Encoder {
 public:
  Encoder(TableSurvey& survey, const ColumnChoice& choice, std::vector<FeatureColumn> features, Places targets)
      : survey_(survey),
        table_(survey.table()),
        choice_(choice),
        features_(std::move(features)),
        targets_(std::move(targets)),
        classes_(choice.classes) {
    for (const FeatureColumn& column : features_) categories_.emplace_back(column.categories);
    const Places forced = find_all(survey, choice.categorical);
    for (const std::size_t column : targets_) {
      for (const std::string& name : choice.classes) {
        if (may_name_a_category(name)) survey.take_as_word(column, name);
      }
      const bool is_listed = std::ranges::any_of(survey.spellings(column, 10), [&](const std::string& spelling) {
        return !is_number(kind_of(spelling)) && classes_.find(spelling);
      });
      if (!is_listed && !holds_words(survey, column) && std::ranges::count(forced, column) == 0) continue;
      if (targets_.size() > 1) refuse("{} holds labels, so it must be the only target column", table_.place(column));
      if (!is_listed && std::ranges::count(forced, column) == 0) note_stray_number(survey, column);
      has_labels_ = true;
    }
  }

  SampleSet encode() {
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
    limits::require_memory(element_count({std::ssize(kept), std::ssize(features_), sizeof(double)}), "its features");
    Array features = Array::zeros(ElementType::f64, {std::ssize(kept), std::ssize(features_)});
    Array targets = Array::zeros(ElementType::f64, {std::ssize(kept), std::ssize(targets_)});
    Array hashes = Array::zeros(ElementType::u64, {std::ssize(kept)});
    for (std::size_t index = 0; index < kept.size(); ++index) {
      hashes.values<std::uint64_t>()[index] =
          encode_features(kept[index], features.values<double>().subspan(index * features_.size()));
      for (std::size_t i = 0; i < targets_.size(); ++i)
        targets.values<double>()[index * targets_.size() + i] = target(kept[index], targets_[i]);
    }
    survey_.troubles().refuse_any();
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
  bool is_missing(std::size_t row, std::size_t column) const { return survey_.is_missing(row, column); }

  bool lacks_target(std::size_t row, std::size_t column) const {
    return is_missing(row, column) && !classes_.find(table_.cell(row, column));
  }

  bool lacks_a_value(std::size_t row) const {
    return std::ranges::any_of(features_, [&](const FeatureColumn& column) { return is_missing(row, column.place); }) ||
           std::ranges::any_of(targets_, [&](std::size_t column) { return lacks_target(row, column); });
  }

  double gap(std::size_t row, std::size_t column) const {
    if (choice_.missing != Missing::mean && choice_.missing != Missing::keep) survey_.note_missing(row, column);
    return NAN;
  }

  // A category becomes its index. Returns the row's hash, which takes the word instead, since indices shift.
  std::uint64_t encode_features(std::size_t row, std::span<double> values) {
    RowHash hash;
    for (std::size_t index = 0; index < features_.size(); ++index) {
      const FeatureColumn& column = features_[index];
      const std::string_view cell = table_.cell(row, column.place);
      if (column.categories.empty()) {
        const std::optional<double> number = survey_.number(row, column.place);
        hash.add_number(values[index] = number ? *number : gap(row, column.place));
      } else if (const std::optional<int> category = categories_[index].find(cell)) {
        values[index] = *category;
        hash.add_word(cell);
      } else if (is_missing(row, column.place)) {
        hash.add_number(values[index] = gap(row, column.place));
      } else {
        survey_.troubles().note("new category", table_.line(row), column.place, [&] {
          return fmt::format("{} was not in the training data.{}", quoted_start(cell),
                             suggest(cell, column.categories));
        });
      }
    }
    return hash.value();
  }

  double target(std::size_t row, std::size_t column) {
    if (lacks_target(row, column)) return gap(row, column);
    if (!has_labels_) return survey_.number(row, column).value_or(NAN);
    const auto [entry, is_new] = label_indices_.try_emplace(table_.cell(row, column), labels_.size());
    if (is_new) labels_.push_back({std::string(entry->first), table_.place(row, column)});
    return static_cast<double>(entry->second);
  }

  TableSurvey& survey_;
  const Table& table_;
  const ColumnChoice& choice_;
  std::vector<FeatureColumn> features_;
  Places targets_;
  Categories classes_;
  std::vector<Categories> categories_;
  bool has_labels_ = false;
  std::vector<Label> labels_;
  std::unordered_map<std::string_view, std::size_t> label_indices_;
};

std::vector<std::string> names_at(const Table& table, const Places& places) {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < places.size() && !table.names().empty(); ++index)
    names.push_back(table.names()[places[index]]);
  return names;
}

}  // namespace

SampleSet encode_training_table(TableSurvey& survey, const ColumnChoice& choice, DataRecipe& recipe,
                                std::vector<std::string>& warnings) {
  const Places targets = find_all(survey, choice.targets);
  Encoder encoder(survey, choice, choose_features(survey, choice, warnings), targets);
  SampleSet set = encoder.encode();
  if (!set.dropped_rows.empty())
    warnings.push_back(fmt::format("{} of its {} rows lack a value, and are left out", set.dropped_rows.size(),
                                   survey.table().rows()));
  recipe.table_width = survey.table().columns();
  recipe.has_decimal_commas = survey.has_decimal_commas();
  recipe.columns = encoder.features();
  recipe.target_names = names_at(survey.table(), targets);
  return set;
}

SampleSet encode_table_by_recipe(TableSurvey& survey, const ColumnChoice& choice, const DataRecipe& recipe) {
  const ColumnChoice own{.classes = recipe.classes, .missing = choice.missing};
  // Where both tables have names, a target that was given by its number need not be in the same place.
  const bool by_name = !choice.targets.empty() && !recipe.target_names.empty() && !survey.table().names().empty() &&
                       std::ranges::count(recipe.target_names, "") == 0;
  const Places targets = find_all(survey, by_name ? recipe.target_names : choice.targets);
  return Encoder(survey, own, locate_features(survey, recipe), targets).encode();
}

Samples encode_target_table(TableSurvey& survey, const ColumnChoice& choice, std::vector<std::string>& names) {
  Places targets = find_all(survey, choice.targets);
  for (std::size_t column = 0; column < survey.table().columns() && choice.targets.empty(); ++column) {
    const bool is_an_id = survey.table().columns() > 1 && ((column == 0 && counts_the_rows(survey.table(), column)) ||
                                                           judge_identifier(survey, column) == Identifier::yes);
    if (!is_an_id && !is_unnamed_filler(survey, column)) targets.push_back(column);
  }
  if (targets.empty()) refuse("it has no column of targets");
  names = names_at(survey.table(), targets);
  return *Encoder(survey, choice, {}, targets).encode().targets;
}

}  // namespace ganglion
