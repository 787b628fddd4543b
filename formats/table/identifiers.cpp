#include "formats/table/identifiers.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/text.hpp"
#include "formats/table/cells.hpp"

namespace ganglion {
namespace {

constexpr std::size_t enough_rows = 10;

// How surely a name stands for an identifier.
enum class Naming { other, entity, index, id };

// In lower case: PassengerId and passenger_id both give passenger and id.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words(1);
  char before = ' ';
  for (const char c : name) {
    const bool is_gap = std::string_view(" _-.:#()/").find(c) != std::string_view::npos;
    const bool is_hump = before >= 'a' && before <= 'z' && c >= 'A' && c <= 'Z';
    if ((is_gap || is_hump) && !words.back().empty()) words.emplace_back();
    if (!is_gap) words.back() += c;
    before = c;
  }
  if (words.size() > 1 && words.back().empty()) words.pop_back();
  for (std::string& word : words) word = folded(word);
  return words;
}

// What a row usually stands for. A list is needed, since amount_paid, atomic_number and uv_index are features.
bool is_entity(std::string_view word) {
  return is_in(word, {"row",         "record",  "sample",   "samplecode", "case",        "obs",      "observation",
                      "serial",      "subject", "patient",  "person",     "participant", "student",  "respondent",
                      "passenger",   "user",    "customer", "client",     "member",      "employee", "account",
                      "transaction", "order",   "invoice",  "ticket",     "item",        "product",  "movie",
                      "image",       "loan",    "id",       "s",          "sl",          "sr"});
}

Naming naming_of(std::string_view name) {
  const std::vector<std::string> words = words_of(name);
  std::string key;
  for (const std::string& word : words) key += word;
  const auto is_entity_with = [&](Words endings) {
    return std::ranges::any_of(endings, [&](std::string_view ending) {
      return key.ends_with(ending) && is_entity(std::string_view(key).substr(0, key.size() - ending.size()));
    });
  };
  const bool starts_with_id = words.size() == 2 && words[0] == "id" && !parse_integer(words[1]);
  if (is_in(words.back(), {"id", "uid", "uuid", "guid", "identifier"}) || starts_with_id || is_entity_with({"id"}))
    return Naming::id;
  if (is_in(key, {"index", "idx", "level0"}) || words[0] == "unnamed" ||
      is_entity_with({"no", "nr", "num", "number", "index", "idx", "key"}))
    return Naming::index;
  return name == "#" || (name != "NO" && is_in(key, {"no", "nr", "key", "pk"})) || (key.size() > 2 && is_entity(key))
             ? Naming::entity
             : Naming::other;
}

bool holds_measures(const TableProfile& profile, std::size_t column) {
  const Table& table = profile.table();
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string_view cell = table.cell(row, column);
    // Spreadsheets group the thousands of an id too.
    if (!is_number(kind_of(cell)) || kind_of(cell) == CellKind::either_number) continue;
    std::optional<CellNumber> number = parse_cell(cell, Decimal::point);
    if (!number) number = parse_cell(cell, Decimal::comma);
    if (number && (std::floor(number->value) != number->value || !number->unit.empty())) return true;
  }
  return false;
}

// Each of 0 to n - 1, or of 1 to n, once and out of order.
bool holds_shuffled_row_numbers(const Table& table, std::size_t column) {
  std::vector<std::int64_t> numbers;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::int64_t number = parse_integer(table.cell(row, column)).value_or(-1);
    if (number < 0 || static_cast<std::size_t>(number) > table.rows()) return false;
    numbers.push_back(number);
  }
  if (std::ranges::is_sorted(numbers) || std::ranges::is_sorted(numbers, std::greater())) return false;
  std::ranges::sort(numbers);
  return std::ranges::adjacent_find(numbers, [](std::int64_t a, std::int64_t b) { return b != a + 1; }) ==
         numbers.end();
}

}  // namespace

bool is_named_as_identifier(std::string_view name) { return naming_of(name) != Naming::other; }

Identifier detect_identifier(const TableProfile& profile, std::size_t column) {
  using enum Identifier;
  const Table& table = profile.table();
  const std::string_view name = table.names().empty() ? std::string_view() : table.names()[column];
  const Naming naming = naming_of(name);
  if (naming == Naming::other) {
    const bool may_number_the_rows = column == 0 && table.columns() > 2 && table.rows() >= 2 * enough_rows;
    return may_number_the_rows && holds_shuffled_row_numbers(table, column) ? ambiguous : no;
  }
  const std::size_t filled = profile.filled(column);
  const std::size_t distinct = profile.spellings(column, filled).size();
  if (holds_measures(profile, column) || (distinct <= 2 && distinct < filled)) return no;
  if (naming == Naming::id) return 2 * distinct > filled ? yes : ambiguous;
  return distinct == filled && (naming == Naming::index || filled >= enough_rows) ? yes : no;
}

bool counts_the_rows(const Table& table, std::size_t column) {
  const std::int64_t first = parse_integer(table.cell(0, column)).value_or(-1);
  if (first != 0 && first != 1) return false;
  for (std::size_t row = 1; row < table.rows(); ++row) {
    if (parse_integer(table.cell(row, column)) != first + static_cast<std::int64_t>(row)) return false;
  }
  return table.rows() >= 10;
}

}  // namespace ganglion
