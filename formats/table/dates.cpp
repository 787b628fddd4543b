#include "formats/table/dates.hpp"

#include <algorithm>
#include <chrono>
#include <set>
#include <sstream>
#include <string>

#include "base/text.hpp"

namespace ganglion {
namespace {

using Vocabulary = std::set<std::string, std::less<>>;

// A word may be cut short, down to three letters.
Vocabulary with_abbreviations(std::string_view list) {
  Vocabulary words;
  std::istringstream stream(folded(list));
  for (std::string word; stream >> word;) {
    for (words.insert(word); word.size() > 3; words.insert(word)) word.pop_back();
  }
  return words;
}

// In English, German, French, Spanish, Italian, Portuguese and Dutch. Chinese, Japanese and Korean count their months.
const Vocabulary& months() {
  static const Vocabulary words = with_abbreviations(
      "january february march april may june july august september october november december "
      "januar jänner februar märz mrz mai juni juli oktober dezember "
      "janvier février mars avril juin juillet août septembre octobre novembre décembre "
      "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre "
      "gennaio febbraio aprile maggio giugno luglio settembre ottobre dicembre "
      "janeiro fevereiro março maio junho julho setembro outubro novembro dezembro "
      "januari februari maart mrt mei augustus 月 월");
  return words;
}

const Vocabulary& other_parts() {
  static const Vocabulary words = with_abbreviations(
      "monday tuesday wednesday thursday friday saturday sunday "
      "montag dienstag mittwoch donnerstag freitag samstag sonntag lundi mardi mercredi jeudi vendredi samedi dimanche "
      "lunes martes miércoles jueves viernes sábado domingo "
      "st nd rd th er of de at um uhr am pm t z utc gmt cet cest bst est edt cst cdt pst pdt 年 日 년 일");
  return words;
}

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || static_cast<unsigned char>(c) >= 0x80; }

// Takes one of these characters off the text's start.
bool take_mark(std::string_view& text, std::string_view marks) {
  if (text.empty() || marks.find(text[0]) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

// It is -1 if the text starts with no digit.
int take_digits(std::string_view& text, int most) {
  int number = -1;
  for (; most > 0 && !text.empty() && is_digit(text[0]); --most, text.remove_prefix(1))
    number = 10 * std::max(number, 0) + (text[0] - '0');
  return number;
}

// In UTC, if the text gives its offset.
std::optional<double> seconds_of_day(std::string_view text) {
  int hours = take_digits(text, 2);
  if (hours < 0 || !take_mark(text, ":")) return std::nullopt;
  double seconds = 60.0 * take_digits(text, 2);
  if (take_mark(text, ":")) seconds += take_digits(text, 2);
  if (take_mark(text, ".,")) {
    for (double unit = 0.1; !text.empty() && is_digit(text[0]); unit /= 10) seconds += unit * take_digits(text, 1);
  }
  text = trimmed(text);
  if (const std::string half = folded(text); half == "am" || half == "pm") hours = hours % 12 + (half == "pm" ? 12 : 0);
  if (const int sign = text.starts_with('-') ? -1 : 1; take_mark(text, "+-")) {
    hours -= sign * take_digits(text, 2);
    take_mark(text, ":");
    seconds -= sign * 60.0 * std::max(take_digits(text, 2), 0);
  }
  return 3600.0 * hours + seconds;
}

}  // namespace

std::optional<double> seconds_of_date(std::string_view cell, DayOrder order) {
  constexpr int first_year = 1000;
  std::string_view text = trimmed(cell);
  int year = take_digits(text, 4);
  const std::string_view mark = text.substr(0, 1);
  if (year < 0 || !take_mark(text, "-/.")) return std::nullopt;
  int month = take_digits(text, 2);
  const bool is_a_month = text.empty() && mark == "-";
  int day = is_a_month ? 1 : take_mark(text, mark) ? take_digits(text, 4) : -1;
  if (year < first_year) {
    std::swap(year, day);
    if (order == DayOrder::month_first) std::swap(month, day);
  }
  if (year < first_year || month < 1 || month > 12 || day < 1 || day > 31) return std::nullopt;
  take_mark(text, "T,");
  const std::optional<double> time = text.empty() ? 0.0 : seconds_of_day(trimmed(text));
  if (!time) return std::nullopt;
  const std::chrono::sys_days days = std::chrono::year(year) / month / day;
  return 86400.0 * static_cast<double>(days.time_since_epoch().count()) + *time;
}

bool is_date_in_words(std::string_view cell) {
  constexpr std::size_t longest = 60;
  // MAR1 and SEPT2 are genes.
  const auto digits = std::ranges::count_if(cell, is_digit);
  if (cell.size() > longest || digits == 0 || (digits < 4 && cell.find_first_of(" -/.") == std::string_view::npos))
    return false;
  const std::string text = folded(cell);
  bool has_month = false;
  for (auto start = text.begin(); start != text.end();) {
    const auto end = std::find_if_not(start, text.end(), is_letter);
    const std::string_view word(start, end);
    if (word.empty()) {
      if (!is_digit(*start) && std::string_view(" ,.-/:+'").find(*start) == std::string_view::npos) return false;
    } else if (months().contains(word)) {
      has_month = true;
    } else if (!other_parts().contains(word)) {
      return false;
    }
    start = word.empty() ? start + 1 : end;
  }
  return has_month;
}

}  // namespace ganglion
