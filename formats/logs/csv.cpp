#include "formats/logs/csv.hpp"

#include "base/text.hpp"

namespace ganglion {

std::string csv_text(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  // A plain number, such as the class -1, is no formula.
  const bool is_number = text.find_first_not_of("+-.0123456789") == std::string_view::npos && parse_number(text);
  const bool formula = !is_number && first != std::string_view::npos && text.find_first_of("=+-@", first) == first;
  std::string cell = (formula ? "'" : "") + std::string(text);
  if (cell.find_first_of("\",;\t\r\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace ganglion
