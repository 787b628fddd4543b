#include "formats/table/feature_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ganglion {
namespace {

constexpr std::size_t most_inferred_categories = 100;
constexpr std::size_t most_categories = 100'000;

bool has_a_text_for_each_row(const TableProfile& profile, std::size_t column, std::size_t texts) {
  return texts == profile.filled(column) && texts >= 10;
}

std::string column_names(const Table& table, const ColumnIndices& columns) {
  std::vector<std::string> places;
  for (const std::size_t column : columns) places.push_back(table.place(column));
  return fmt::format("{}", fmt::join(places, " and "));
}

class FeatureChooser {
 public:
  FeatureChooser(TableProfile& profile, const ColumnChoice& choice, std::vector<std::string>& warnings)
      : profile_(profile),
        table_(profile.table()),
        choice_(choice),
        warnings_(warnings),
        is_listed_(!choice.features.empty()),
        targets_(set_of(choice.targets)),
        categorical_(set_of(choice.categorical)) {}

  std::vector<FeatureColumn> choose() {
    std::set<std::size_t> skipped = set_of(choice_.skipped);
    if (!is_listed_ && !choice_.targets_are_features) skipped.insert(targets_.begin(), targets_.end());
    for (const std::size_t column : targets_) profile_.mark_as_target(column);
    ColumnIndices places = is_listed_ ? find_all(profile_, choice_.features) : ColumnIndices(table_.columns());
    if (!is_listed_) std::iota(places.begin(), places.end(), 0);
    for (const std::size_t column : places) {
      if (!skipped.contains(column)) consider(column);
    }
    if (!ambiguous_.empty()) {
      refuse(
          "{} may only identify the rows; leave out an identifier with 'skip_columns', or else name the column in "
          "'category_columns' if it holds categories, or in 'columns'",
          column_names(table_, ambiguous_));
    }
    if (!unfit_.empty())
      refuse("{}; if those are categories, name the column in 'category_columns'", fmt::join(unfit_, ", "));
    if (features_.empty()) {
      refuse("no column is left for the features{}{}{}", left_out_.empty() ? "" : ": ", fmt::join(left_out_, ", "),
             hint());
    }
    for (const std::string& cause : left_out_)
      warnings_.push_back(cause + ", so it is left out; naming it in 'skip_columns' quiets this" + hint());
    return std::move(features_);
  }

 private:
  std::set<std::size_t> set_of(const std::vector<std::string>& names) const {
    const ColumnIndices places = find_all(profile_, names);
    return {places.begin(), places.end()};
  }

  // Dates with a single value are a series.
  std::string hint() const {
    const bool has_one_value =
        features_.size() + targets_.size() == 1 && (targets_.empty() || !holds_words(profile_, *targets_.begin()));
    if (has_dates_ && has_one_value && !choice_.is_a_series)
      return ". To foretell a value from its earlier rows, set 'window'";
    return features_.empty() && has_identifiers_ ? ". Naming an identifier in 'columns' makes it a feature" : "";
  }

  // Empty if it can be one.
  std::string why_no_feature(std::size_t column) {
    if (!is_listed_ && is_index_or_padding(profile_, column)) return "has no name, like a column of row numbers";
    if (profile_.filled(column) == 0) return "is empty";
    if (holds_dates(profile_, column)) {
      has_dates_ = true;
      return "holds dates or times";
    }
    const Identifier identifier =
        is_listed_ || targets_.contains(column) ? Identifier::no : detect_identifier(profile_, column);
    if (identifier == Identifier::yes) {
      has_identifiers_ = true;
      return "identifies the rows, and is not named in 'columns'";
    }
    if (holds_words(profile_, column)) {
      const std::size_t texts =
          Categories::sorted(profile_.spellings(column, 10 * most_inferred_categories)).names().size();
      if (texts > most_inferred_categories)
        return fmt::format("holds more than {} different texts", most_inferred_categories);
      if (has_a_text_for_each_row(profile_, column, texts)) return "holds another text in every row";
    }
    if (identifier == Identifier::ambiguous) ambiguous_.push_back(column);
    return "";
  }

  void consider(std::size_t column) {
    const bool is_forced = categorical_.contains(column);
    if (!is_listed_ && !is_forced && profile_.filled(column) == 0 && is_index_or_padding(profile_, column)) return;
    const std::string_view first = table_.cell(0, column);
    if (choice_.is_a_series && kind_of(first) == CellKind::date && first.find_first_not_of("0123456789") == 4 &&
        first > table_.cell(table_.rows() - 1, column))
      warnings_.push_back(
          fmt::format("{} runs backwards in time, and windows follow the order of the rows", table_.place(column)));
    if (const std::string reason = is_forced ? "" : why_no_feature(column); !reason.empty()) {
      (is_listed_ ? unfit_ : left_out_).push_back(table_.place(column) + " " + reason);
      return;
    }
    FeatureColumn& feature =
        features_.emplace_back(FeatureColumn{table_.names().empty() ? "" : table_.names()[column], column});
    if (is_forced || holds_words(profile_, column)) {
      feature.categories = categories_of(column, is_forced);
    } else if (!is_listed_ && counts_the_rows(table_, column)) {
      warnings_.push_back(fmt::format("{} only counts the rows; 'skip_columns' leaves it out", table_.place(column)));
    }
  }

  std::vector<std::string> categories_of(std::size_t column, bool is_forced) {
    if (!is_forced) report_stray_number(profile_, column);
    // These marks would otherwise be refused.
    const bool keeps_marks = is_forced && choice_.missing == Missing::refuse && profile_.numbers(column) == 0;
    for (std::size_t row = 0; row < table_.rows() && keeps_marks; ++row) {
      if (may_name_a_category(table_.cell(row, column))) profile_.take_as_word(column, table_.cell(row, column));
    }
    const std::vector<std::string> spellings = profile_.spellings(column, most_categories);
    if (spellings.size() > most_categories)
      refuse("{} has more than {} categories", table_.place(column), with_commas(most_categories));
    const Categories categories = Categories::sorted(spellings);
    if (!is_forced && !categories.ambiguous_names().empty()) {
      profile_.errors().add("case", table_.line(0), column, [&] {
        return categories.ambiguous_names() +
               " differ only in case; spell them alike, or name the column in 'category_columns' to keep them apart";
      });
    }
    if (const std::string warning = categories.find_look_alikes(); !warning.empty())
      warnings_.push_back(table_.place(column) + ": " + warning);
    return categories.names();
  }

  TableProfile& profile_;
  const Table& table_;
  const ColumnChoice& choice_;
  std::vector<std::string>& warnings_;
  bool is_listed_;
  std::set<std::size_t> targets_;
  std::set<std::size_t> categorical_;
  std::vector<FeatureColumn> features_;
  std::vector<std::string> left_out_;
  std::vector<std::string> unfit_;  // though listed
  ColumnIndices ambiguous_;
  bool has_dates_ = false;
  bool has_identifiers_ = false;
};

// Throws an InputError that lists them if several are absent. A lone one is better told with the nearest name.
void require_names(const TableProfile& profile, const std::vector<std::string>& names, bool may_be_places) {
  std::vector<std::string> absent;
  for (const std::string& name : names) {
    if (!(may_be_places && parse_integer(name)) && !profile.find_named(name)) absent.push_back(name);
  }
  if (absent.size() > 1 && !profile.table().names().empty())
    refuse("there are no columns {}; it has {}", list_text(absent), list_text(profile.table().names()));
  if (!absent.empty() && parse_integer(absent[0])) refuse("there is no column '{}'", absent[0]);
}

void place_features(const TableProfile& profile, const DataRecipe& recipe, std::vector<FeatureColumn>& features) {
  const Table& table = profile.table();
  std::vector<std::string> names;
  names.reserve(features.size());
  for (const FeatureColumn& column : features) names.push_back(column.name);
  const std::unordered_set<std::string_view> distinct(names.begin(), names.end());
  if (!table.names().empty() && distinct.size() == names.size() && !distinct.contains("")) {
    // A name such as 3 must not be taken for a place.
    require_names(profile, names, false);
    for (FeatureColumn& column : features) column.place = profile.find(column.name);
  } else if (table.columns() != recipe.table_width) {
    if (table.columns() != features.size()) {
      refuse(
          "its columns cannot be matched by name, so it needs all {} of the training table, or the {} of the features, "
          "and it has {}",
          recipe.table_width, features.size(), table.columns());
    }
    for (std::size_t index = 0; index < features.size(); ++index) features[index].place = index;
  }
}

}  // namespace

ColumnIndices find_all(const TableProfile& profile, const std::vector<std::string>& names) {
  require_names(profile, names, true);
  ColumnIndices places;
  for (const std::string& name : names) places.push_back(profile.find(name));
  return places;
}

bool holds_dates(const TableProfile& profile, std::size_t column) {
  return 2 * profile.count(column, CellKind::date) > profile.filled(column) && profile.numbers(column) == 0;
}

bool holds_words(const TableProfile& profile, std::size_t column) {
  constexpr std::size_t most_bands = 24;
  const std::size_t plain = profile.count(column, CellKind::word);
  if (2 * plain > profile.filled(column)) return true;
  if (2 * (plain + profile.count(column, CellKind::digit_word)) <= profile.filled(column)) return false;
  // So many texts that all start with a digit are more likely numbers in a form that is not known here.
  const std::size_t texts = profile.spellings(column, most_bands).size();
  return plain > 0 || (texts <= most_bands && !has_a_text_for_each_row(profile, column, texts));
}

void report_stray_number(TableProfile& profile, std::size_t column) {
  const Table& table = profile.table();
  for (std::size_t row = 0; row < table.rows() && profile.numbers(column) > 0; ++row) {
    const std::string_view cell = table.cell(row, column);
    if (!is_number(kind_of(cell))) continue;
    return profile.errors().add("stray number", table.line(row), column, [&] {
      return quoted_start(cell) + " is a number in a column of text; mend it" + profile.other_remedies(0, column);
    });
  }
}

bool is_index_or_padding(const TableProfile& profile, std::size_t column) {
  const std::vector<std::string>& names = profile.table().names();
  if (names.empty()) return profile.filled(column) == 0;
  const bool is_unnamed = names[column].empty() || names[column].starts_with("Unnamed: ");
  return is_unnamed && (profile.filled(column) == 0 || (column == 0 && names.size() > 1));
}

std::vector<FeatureColumn> choose_features(TableProfile& profile, const ColumnChoice& choice,
                                           std::vector<std::string>& warnings) {
  return FeatureChooser(profile, choice, warnings).choose();
}

std::vector<FeatureColumn> locate_features(TableProfile& profile, const DataRecipe& recipe) {
  const Table& table = profile.table();
  std::vector<FeatureColumn> features = recipe.columns;
  if (features.empty()) {
    for (std::size_t column = 0; column < table.columns(); ++column) {
      if (!is_index_or_padding(profile, column)) features.push_back({"", column});
    }
    if (features.empty()) refuse("it has no column of features");
    return features;
  }
  place_features(profile, recipe, features);
  for (const FeatureColumn& column : features) {
    for (const std::string& category : column.categories) {
      if (may_name_a_category(category)) profile.take_as_word(column.place, category);
    }
  }
  return features;
}

}  // namespace ganglion
