// What a table's cell says.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string_view>

namespace ganglion {

using Words = std::initializer_list<std::string_view>;

inline bool is_in(std::string_view word, Words words) { return std::ranges::find(words, word) != words.end(); }

enum class Decimal { point, comma };

struct CellNumber {
  double value;
  std::string_view unit;  // a currency, or % for a value that has been divided by 100
};

// It may group its digits in threes, by the other mark, a space or an apostrophe. It is finite.
std::optional<CellNumber> parse_cell(std::string_view cell, Decimal decimal);

enum class CellKind {
  missing,
  number,        // the same with either mark
  point_number,  // a number only with a decimal point
  comma_number,
  either_number,  // such as 1.234, which may be a thousand and more
  date,           // or a time of day
  quantity,       // a number with a unit or other marks, such as 12 kg
  digit_word,     // any other text that starts like a number, such as 1Room or 10-19
  word,
  count
};

CellKind kind_of(std::string_view cell);

// Of the marks for a missing value, those such as NA and - that are also used as words.
bool may_name_a_category(std::string_view cell);

inline bool is_number(CellKind kind) { return kind >= CellKind::number && kind <= CellKind::either_number; }

}  // namespace ganglion
