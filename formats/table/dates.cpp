#include "formats/table/dates.hpp"

#include <algorithm>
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

}  // namespace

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
