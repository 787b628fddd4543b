#include "formats/table/separator.hpp"

#include <map>

#include "base/error.hpp"

namespace ganglion {
namespace {

bool has_commas_only_in_numbers(const Split& split) {
  return std::ranges::all_of(split.records, [&](const Record& record) {
    return record.cells.size() != split.modal_width || std::ranges::all_of(record.cells, [](const std::string& cell) {
             return cell.find(',') == std::string::npos || holds_number(cell);
           });
  });
}

}  // namespace

Split::Split(std::string_view text, char separator) : separator(separator) {
  constexpr std::size_t enough_records = 200;
  constexpr std::size_t enough_cells = 200'000;
  RecordReader reader(text, separator);
  std::map<std::size_t, std::size_t> sizes;
  try {
    std::size_t cells = 0;
    for (Record record; records.size() < (cells < enough_cells ? enough_records : 10) && reader.next(record);) {
      cells += record.cells.size();
      if (separator == ' ' && record.cells[0] == "#" && record.cells.size() > 1) {
        record.cells.erase(record.cells.begin());
        record.cells[0].insert(0, "#");
      }
      // Comments count only among themselves, since a file may start with many.
      if (!record.cells[0].starts_with('#') || sizes.empty()) {
        const std::size_t count = ++sizes[record.cells.size()];
        if (count >= sizes[modal_width]) modal_width = record.cells.size();
      }
      records.push_back(record);
    }
  } catch (const InputError&) {
    // Told when the table is read, if this turns out to be its separator.
  }
  modal_records = sizes[modal_width];
  compute_score();
}

void Split::compute_score() {
  double numbers = 0;
  double cells = 0;
  for (const Record& record : records) {
    if (record.cells.size() != modal_width) continue;
    numbers += static_cast<double>(std::ranges::count_if(record.cells, holds_number));
    cells += static_cast<double>(record.extent());
  }
  // Words have spaces in them too.
  if (modal_width > 1 && (separator != ' ' || 3 * numbers > cells))
    score = static_cast<double>(modal_records) * (0.5 + numbers / cells);
}

bool may_be_one_column(const Split& split) {
  return split.modal_width == 2 && (split.separator == ',' || split.separator == ' ') &&
         std::ranges::all_of(split.records, [&](const Record& record) {
           return record.cells.size() != 2 ||
                  parse_cell(record.cells[0] + split.separator + record.cells[1], Decimal::comma);
         });
}

Split sniff_separator(std::string_view text, const TableOptions& options) {
  std::optional<char> separator = options.separator;
  // Excel's own hint.
  if (!separator && text.starts_with("sep=") && text.find_first_of("\r\n") == 5 && text[4] != '"') separator = text[4];
  if (separator) return {text, *separator};
  Split best(text, '\t');
  for (const char other : {';', '|', ',', ' '}) {
    Split split(text, other);
    const bool has_decimal_commas = options.had_decimal_commas || options.decimal == Decimal::comma;
    // Cells such as 5 May 2024 have spaces and numbers in them, which their header lacks.
    if (other == ' ' && best.score > 0 && split.modal_records < best.modal_records) break;
    // Cut at its comma, a row such as a;b;1,5 has a larger share of numbers, but its header no longer fits.
    if (other == ',' && best.score > 0 && split.modal_records < best.modal_records && has_commas_only_in_numbers(best))
      continue;
    if (split.score > best.score && !(has_decimal_commas && may_be_one_column(split))) best = std::move(split);
  }
  return best;
}

}  // namespace ganglion
