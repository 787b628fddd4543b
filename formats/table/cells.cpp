#include "formats/table/cells.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "base/text.hpp"
#include "formats/table/dates.hpp"

namespace ganglion {
namespace {

std::size_t count_digits(std::string_view text) { return std::ranges::find_if_not(text, is_digit) - text.begin(); }

std::string_view take_first(std::string_view& text, Words words) {
  for (const std::string_view word : words) {
    if (!text.starts_with(word)) continue;
    text.remove_prefix(word.size());
    return word;
  }
  return {};
}

std::string_view take_currency(std::string_view& text) { return take_first(text, {"$", "€", "£", "¥"}); }

// True for a minus.
bool take_sign(std::string_view& text) {
  const std::string_view sign = take_first(text, {"+", "-", "\u2212", "\u2013"});
  return !sign.empty() && sign != "+";
}

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() && std::isfinite(value) ? std::optional(value)
                                                                                          : std::nullopt;
}

std::string take_whole_part(std::string_view& text, Decimal decimal) {
  std::string digits(text.substr(0, count_digits(text)));
  text.remove_prefix(digits.size());
  if (digits.empty() || digits.size() > 3 || digits[0] == '0') return digits;
  for (std::string_view rest = text, first_mark;; text = rest) {
    const std::string_view mark =
        take_first(rest, {decimal == Decimal::point ? "," : ".", " ", "'", "\u2019", "\u00A0", "\u202F", "\u2009"});
    if (mark.empty() || count_digits(rest) != 3 || (!first_mark.empty() && mark != first_mark)) return digits;
    first_mark = mark;
    digits += rest.substr(0, 3);
    rest.remove_prefix(3);
  }
}

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 12> marks{"na", "n/a", "#n/a", "nan", "-nan", "null",
                                                   "?",  "-",   "--",   ".",   "<na>", "\u2014"};
  return cell.empty() || (cell.size() <= 4 && std::ranges::find(marks, folded(cell)) != marks.end());
}

// Digits on both sides of a dash, a slash or a colon, or of two points. Not 1000-1999, 4-4-2 or 16:9.
bool is_date_in_digits(std::string_view cell) {
  const std::size_t first = count_digits(cell);
  if (first == 0 || first > 4 || first + 1 >= cell.size() || !is_digit(cell[first + 1])) return false;
  const char mark = cell[first];
  const std::string_view second = cell.substr(first + 1, count_digits(cell.substr(first + 1)));
  if (mark == ':') return second.size() == 2 || std::ranges::count(cell, mark) >= 2;
  if (mark != '-' && mark != '/' && mark != '.') return false;
  const std::string_view rest = cell.substr(first + 1 + second.size());
  if (rest.starts_with(mark)) return first > 1 || count_digits(rest.substr(1)) > 1;
  const auto is_month = [](std::string_view digits) {
    return digits.size() == 1 || (digits.size() == 2 && digits <= "12");
  };
  return mark != '.' && first == 4 && is_month(second);
}

// From its first digit on. Empty unless it starts like a number.
std::string_view from_first_digit(std::string_view cell) {
  while (!take_first(cell, {"(", "'", "\"", "=", " ", ".", ",", "+", "-", "\u2212", "\u2018", "\u201C"}).empty() ||
         !take_currency(cell).empty()) {
  }
  // Folding finds the wide digits of Asian keyboards too.
  return !cell.empty() && is_digit(folded(cell)[0]) ? cell : std::string_view();
}

// As 12 kg, 1.5x and (5) are, unlike 1Room, 10-19 and 65+.
bool is_quantity(std::string_view figure) {
  constexpr auto units =
      std::to_array<std::string_view>({"kg",  "g",    "mg",  "lb",  "lbs", "oz", "m",   "cm",  "mm",  "km",  "ft", "in",
                                       "mi",  "s",    "ms",  "min", "h",   "ml", "l",   "W",   "kW",  "kWh", "mV", "Hz",
                                       "mph", "km/h", "m/s", "k",   "K",   "M",  "EUR", "USD", "GBP", "CHF", "kr"});
  if (!is_digit(figure[0])) return true;
  const std::string_view number = figure.substr(0, figure.find_first_not_of("0123456789.,' "));
  std::string_view rest = trimmed(figure.substr(number.size()));
  const bool has_more_digits = std::ranges::any_of(rest, is_digit);
  if (rest == "+" || rest == "]" || (has_more_digits && !take_first(rest, {"-", "\u2013", "to "}).empty()))
    return false;
  const std::size_t mark = number.find_last_of(".,");
  const bool has_fraction = mark != std::string_view::npos && count_digits(number.substr(mark + 1)) > 0;
  return has_fraction || rest.starts_with("°") || std::ranges::count(units, rest) > 0 || !take_currency(rest).empty() ||
         rest.find_first_not_of("()\"'%-\u2019\u201D") == std::string_view::npos;
}

// Nearly all cells are numbers such as -12 or 3.25, or have no digit. Their kind shows without parsing them twice.
std::optional<CellKind> quick_kind_of(std::string_view cell) {
  using enum CellKind;
  constexpr std::size_t longest_finite = 300;
  const std::string_view size = cell.substr(cell.starts_with('-') ? 1 : 0);
  const std::size_t whole = count_digits(size);
  if (whole == 0) {
    const auto may_be_digit = [](char c) { return is_digit(c) || static_cast<unsigned char>(c) >= 0x80; };
    if (std::ranges::any_of(cell, may_be_digit)) return std::nullopt;
    return is_missing(cell) ? missing : word;
  }
  if (size.size() > longest_finite) return std::nullopt;
  if (whole == size.size()) return number;
  const std::string_view fraction = size.substr(whole + 1);
  const bool has_point = size[whole] == '.';
  if ((!has_point && size[whole] != ',') || count_digits(fraction) != fraction.size()) return std::nullopt;
  if (fraction.size() == 3 && whole <= 3 && size[0] != '0') return either_number;
  return has_point ? point_number : comma_number;
}

}  // namespace

std::optional<CellNumber> parse_cell(std::string_view cell, Decimal decimal) {
  if (decimal == Decimal::point) {
    if (const std::optional<double> plain = parse_plain(cell)) return CellNumber{*plain, {}};
  }
  bool is_negative = take_sign(cell);
  std::string_view unit = take_currency(cell);
  if (!unit.empty()) cell = trimmed(cell);
  if (!unit.empty() && !is_negative) is_negative = take_sign(cell);
  std::string plain = take_whole_part(cell, decimal);
  if (!take_first(cell, {decimal == Decimal::point ? "." : ","}).empty()) plain += '.';
  const std::size_t tail = std::min(cell.find_first_not_of("0123456789eE+-"), cell.size());
  if (plain.empty()) return std::nullopt;
  const std::optional<double> size = parse_plain(plain.append(cell.substr(0, tail)));
  cell = trimmed(cell.substr(tail));
  if (unit.empty()) unit = take_first(cell, {"%"});
  if (unit.empty()) unit = take_currency(cell);
  if (!size || !cell.empty()) return std::nullopt;
  return CellNumber{(is_negative ? -*size : *size) / (unit == "%" ? 100 : 1), unit};
}

bool may_name_a_category(std::string_view cell) {
  return cell == "-" || cell == "--" || cell == "Nan" || cell == "Null" || folded(cell) == "na";
}

CellKind kind_of(std::string_view cell) {
  using enum CellKind;
  if (const std::optional<CellKind> kind = quick_kind_of(cell)) return *kind;
  const bool with_point = parse_cell(cell, Decimal::point).has_value();
  if (with_point && cell.find_first_of(".,") == std::string_view::npos) return number;
  const bool with_comma = parse_cell(cell, Decimal::comma).has_value();
  if (with_point || with_comma) return !with_comma ? point_number : with_point ? either_number : comma_number;
  if (is_missing(cell)) return missing;
  if (is_date_in_digits(cell) || is_date_in_words(cell)) return date;
  const std::string_view figure = from_first_digit(cell);
  return figure.empty() ? word : is_quantity(figure) ? quantity : digit_word;
}

}  // namespace ganglion
