#include "formats/table/cell_errors.hpp"

#include <utility>

#include "base/error.hpp"

namespace ganglion {

void CellErrors::throw_if_any() {
  constexpr std::size_t most_listed = 100;
  if (lines_.empty()) return;
  const std::map<std::size_t, std::int64_t> lines = std::exchange(lines_, {});
  std::string others;
  std::size_t listed = 1;
  for (const auto& [column, line] : lines) {
    if (column == first_column_ || listed == most_listed) continue;
    const bool ends_sentence = cause_.ends_with('.') || cause_.ends_with('?');
    others += listed++ > 1 ? ", " : ends_sentence ? " The same goes for " : ". The same goes for ";
    others += fmt::format("{} at line {}", table_.place(column), line);
  }
  if (listed < lines.size()) others += fmt::format(", and {} more", lines.size() - listed);
  refuse("line {}, {}: {}{}", lines.at(first_column_), table_.place(first_column_), cause_, others);
}

}  // namespace ganglion
