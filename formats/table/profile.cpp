#include "formats/table/profile.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/table/cells.hpp"

namespace ganglion {

using enum CellKind;

namespace {

// As NA is among countries or regions, Na among elements, na among languages, and - beside +.
bool belongs_among(std::string_view mark, const std::vector<std::string>& words) {
  const auto any = [&](auto test) { return std::ranges::any_of(words, test); };
  if (mark == "-" || mark == "--")
    return any([](std::string_view word) { return is_in(word, {"+", "++", "+++", "+/-"}); });
  if (mark == "NA" && any([](std::string_view word) { return is_in(word, {"EMEA", "APAC", "LATAM", "EU", "EUR"}); }))
    return true;
  const auto has_same_case = [&](std::string_view word) {
    const auto is_like = [](char c, char model) { return model < 'a' ? c >= 'A' && c <= 'Z' : c >= 'a' && c <= 'z'; };
    return word.size() <= 3 && is_like(word[0], mark[0]) &&
           std::ranges::all_of(word.substr(1), [&](char c) { return is_like(c, mark[1]); });
  };
  const auto is_code = [&](std::string_view word) {
    return word.size() == 2 && has_same_case(word) && !is_in(folded(word), {"no", "ok", "on", "up", "ja"});
  };
  return 2 * std::ranges::count_if(words, has_same_case) > std::ssize(words) && any(is_code);
}

}  // namespace

TableProfile::TableProfile(const Table& table, const TableOptions& options)
    : table_(table), options_(options), errors_(table), columns_(table.columns()) {
  const std::optional<Decimal> decimal = table.is_json() ? Decimal::point : options.decimal;
  for (std::size_t column = 0; column < table.names().size(); ++column)
    by_key_.emplace(name_key(table.names()[column]), column);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (std::size_t column = 0; column < table.columns(); ++column)
      ++columns_[column].counts[static_cast<int>(kind_of(table.cell(row, column)))];
  }
  // In a test, the categories of training tell.
  for (std::size_t column = 0; column < table.columns() && options.use != TableUse::test; ++column)
    find_literal_na_markers(column);
  // A column that does not show its mark follows the others.
  bool has_points = false;
  bool has_commas = false;
  for (std::size_t column = 0; column < table.columns(); ++column) {
    const std::size_t points = count(column, point_number);
    const std::size_t commas = count(column, comma_number);
    columns_[column].decimal = decimal;
    if (decimal || points + commas == 0) continue;
    columns_[column].decimal = points >= commas ? Decimal::point : Decimal::comma;
    if (numbers(column) == filled(column)) (points >= commas ? has_points : has_commas) = true;
  }
  if (!has_points && options.had_decimal_commas) has_commas = true;
  has_decimal_commas_ = decimal ? decimal == Decimal::comma : has_commas && !has_points;
  for (Column& column : columns_) {
    if (!column.decimal && has_points != has_commas) column.decimal = has_points ? Decimal::point : Decimal::comma;
  }
}

std::size_t TableProfile::numbers(std::size_t column) const {
  return count(column, CellKind::number) + count(column, point_number) + count(column, comma_number) +
         count(column, either_number);
}

void TableProfile::find_literal_na_markers(std::size_t column) {
  constexpr std::size_t enough_words = 1000;
  if (count(column, missing) == 0 || count(column, word) == 0) return;
  const std::vector<std::string> words = spellings(column, enough_words);
  for (const std::string_view mark : {"NA", "Na", "na", "-", "--"}) {
    if (belongs_among(mark, words)) take_as_word(column, mark);
  }
}

void TableProfile::take_as_word(std::size_t column, std::string_view mark) {
  Column& known = columns_[column];
  if (std::ranges::count(known.literal_na_markers, mark) > 0) return;
  known.literal_na_markers.emplace_back(mark);
  for (std::size_t row = 0; row < table_.rows(); ++row) {
    if (table_.cell(row, column) != mark) continue;
    --known.counts[static_cast<int>(missing)];
    ++known.counts[static_cast<int>(word)];
  }
}

bool TableProfile::is_missing(std::size_t row, std::size_t column) const {
  const std::string_view cell = table_.cell(row, column);
  return count(column, missing) > 0 && kind_of(cell) == missing &&
         std::ranges::count(columns_[column].literal_na_markers, cell) == 0;
}

std::optional<std::size_t> TableProfile::find_named(const std::string& name) const {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> similar;
  for (auto [entry, end] = by_key_.equal_range(name_key(name)); entry != end; ++entry)
    (table_.names()[entry->second] == name ? exact : similar).push_back(entry->second);
  if (exact.empty() && !parse_integer(name)) exact = similar;
  std::ranges::sort(exact);
  if (exact.size() > 1) {
    refuse("columns {} and {} are both named '{}'; {}", exact[0] + 1, exact[1] + 1, name,
           use() == TableUse::test ? "rename one" : "give the number of one");
  }
  return exact.empty() ? std::nullopt : std::optional(exact[0]);
}

std::size_t TableProfile::find(const std::string& name) const {
  if (const std::optional<std::size_t> named = find_named(name)) return *named;
  const std::vector<std::string>& names = table_.names();
  const std::optional<std::int64_t> place = parse_integer(name);
  const auto width = std::ssize(columns_);
  if (place && *place != 0 && *place >= -width && *place <= width) return *place > 0 ? *place - 1 : width + *place;
  if (place) refuse("there is no column {}: they count from 1 to {}, or from -1 at the end", name, width);
  if (names.empty())
    refuse("there is no column '{}', since no header was found; {}", name,
           use() == TableUse::test ? "give it the header of the training table"
                                   : "give the column's number, or set 'header: true'");
  refuse("there is no column '{}'.{}", name, suggest(name, names));
}

std::vector<std::string> TableProfile::spellings(std::size_t column, std::size_t most) const {
  std::vector<std::string> found;
  std::unordered_set<std::string_view> seen;
  for (std::size_t row = 0; row < table_.rows() && found.size() <= most; ++row) {
    const std::string_view cell = table_.cell(row, column);
    if (seen.insert(cell).second && !is_missing(row, column)) found.emplace_back(cell);
  }
  return found;
}

// False if the cell could be two numbers.
bool TableProfile::infer_decimal(std::string_view cell, std::size_t column) {
  if (columns_[column].decimal || cell.find_first_of(".,") == std::string_view::npos) return true;
  const CellKind kind = kind_of(cell);
  // Only a stream's later rows can show a mark that the profile has not seen.
  if (kind == point_number || kind == comma_number) {
    for (Column& each : columns_)
      each.decimal = each.decimal.value_or(kind == point_number ? Decimal::point : Decimal::comma);
  }
  // A point is likely to group thousands beside semicolons, or where 1.200 stands beside 950.
  return kind != either_number || !(table_.separator() == ';' || cell.find(',') != std::string_view::npos ||
                                    (table_.separator() != ',' && count(column, CellKind::number) > 0 &&
                                     cell[cell.find_last_of("0123456789")] == '0'));
}

std::optional<double> TableProfile::number_in(std::string_view cell, std::int64_t line, std::size_t column) {
  Column& known = columns_[column];
  const auto fail = [&](std::string_view cause) {
    errors_.add(cause, line, column, [&] { return fmt::format("{} {}", quoted_start(cell), cause); });
    return 0.0;
  };
  if (!infer_decimal(cell, column))
    return fail("may have a decimal mark or a thousands mark; set 'decimal' to point or comma");
  const std::optional<CellNumber> parsed = parse_cell(cell, known.decimal.value_or(Decimal::point));
  if (!parsed) {
    const CellKind kind = kind_of(cell);
    if (kind == missing) return std::nullopt;
    if (!is_number(kind)) {
      errors_.add("no number", line, column, [&] {
        return fmt::format("{} is not a number; mend it{}", quoted_start(cell), other_remedies(line, column));
      });
      return 0;
    }
    return fail(known.decimal == Decimal::comma ? "does not fit the column's decimal comma"
                                                : "does not fit the column's decimal point");
  }
  if (!known.unit) known.unit = parsed->unit;
  if (parsed->unit != *known.unit && parsed->value != 0) return fail("is not in the unit of the column's first number");
  if (std::isinf(static_cast<float>(parsed->value))) return fail("is too large for a float");
  return parsed->value;
}

std::optional<double> TableProfile::peek_number(std::size_t row, std::size_t column) const {
  const auto parsed = parse_cell(table_.cell(row, column), columns_[column].decimal.value_or(Decimal::point));
  return parsed ? std::optional(parsed->value) : std::nullopt;
}

void TableProfile::report_missing(std::size_t row, std::size_t column) {
  errors_.add("missing", table_.line(row), column, [&] {
    const std::string_view cell = table_.cell(row, column);
    const bool may_be_a_word = use() != TableUse::test && may_name_a_category(cell) && numbers(column) == 0;
    const bool is_target = columns_[column].is_target || use() == TableUse::targets;
    return fmt::format("the value is missing{}; fill it in, or set 'missing' to {}{}",
                       cell.empty() ? "" : " (" + quoted_start(cell) + ")",
                       options_.keeps_rows ? "mean, since no row can be dropped here" : "drop or mean",
                       !may_be_a_word ? ""
                       : is_target    ? ". If it is a class, list all classes in 'classes'"
                                      : ". If it is a category, name the column in 'category_columns'");
  });
}

std::string TableProfile::other_remedies(std::int64_t line, std::size_t column) const {
  if (use() == TableUse::test) return "";
  const bool may_be_a_header = table_.rows() > 0 && line == table_.line(0) && numbers(column) > 0;
  std::string of_header = !may_be_a_header         ? ""
                          : table_.names().empty() ? ", or set 'header: true'"
                                                   : ", or delete the line if it is a second header";
  if (use() == TableUse::stream) return of_header;
  if (use() == TableUse::targets) return of_header + ", or list the labels in 'classes'";
  return of_header + (columns_[column].is_target ? ", or name the column in 'category_columns' if it holds labels"
                                                 : ", or name the column in 'skip_columns' or 'category_columns'");
}

}  // namespace ganglion
