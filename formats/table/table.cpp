#include "formats/table/table.hpp"

#include <set>
#include <span>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "formats/file_kind.hpp"
#include "formats/table/layout.hpp"
#include "formats/table/records.hpp"

namespace ganglion {
namespace {

std::string as_utf8(std::string bytes, std::vector<std::string>& warnings) {
  require_text(bytes);
  TextDecoder decoder;
  std::string text = decoder.decode(std::move(bytes));
  text += decoder.finish();
  if (ensure_utf8(text)) warnings.emplace_back("it is not UTF-8, so its letters are read as Windows-1252");
  text.shrink_to_fit();
  if (text.size() > limits::text_bytes) refuse("it holds more than {} of text", bytes_text(limits::text_bytes));
  // DOS ended a file with this.
  if (text.ends_with('\x1A')) text.pop_back();
  if (const std::size_t zero = text.find('\0'); zero != std::string::npos)
    refuse("line {} holds a zero byte, so it is damaged or no text", std::count(text.data(), &text[zero], '\n') + 1);
  return text;
}

}  // namespace

std::string name_key(std::string_view name) {
  std::string key = casefolded(name);
  std::erase_if(key, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '\n' || c == '\r' || c == '#'; });
  return key;
}

bool is_summary(std::string_view cell) {
  static const std::set<std::string> summaries{"total",          "totals", "grand total", "sum",     "gesamt",
                                               "gesamtergebnis", "summe",  "mittelwert",  "somme",   "moyenne",
                                               "suma",           "totale", "totaal",      "average", "mean"};
  return summaries.contains(folded(cell));
}

Table::Table(std::string bytes, const TableOptions& options) {
  text_ = as_utf8(std::move(bytes), warnings_);
  const TableLayout layout = find_layout(text_, options);
  adopt(layout);

  RecordReader reader = layout.reader(text_);
  bool has_warned_of_empty_row = false;
  bool has_warned_of_quote = false;
  const auto swallows_rows = [&](const std::string& cell) {
    return cell.find('\n') != std::string::npos &&
           std::ranges::count(cell, separator_) >= static_cast<std::ptrdiff_t>(width_ - 1) && separator_ != ' ';
  };
  for (Record record; reader.next(record);) {
    if (layout.skips(record)) continue;
    layout.require_fit(record);
    // In a lone column, that is also how a missing value looks.
    if ((width_ == 1 || options.keeps_rows) && reader.skipped_cells() >= width_ && !lines_.empty() &&
        !std::exchange(has_warned_of_empty_row, true))
      warnings_.push_back(fmt::format("the row above line {} is empty, and is left out", record.line));
    if (width_ > 1 && record.next_line > record.line + 1 && !has_warned_of_quote &&
        std::ranges::any_of(record.cells, swallows_rows)) {
      has_warned_of_quote = true;
      warnings_.push_back(fmt::format(
          "line {}: a quote goes on over what look like further rows, which are taken as one cell", record.line));
    }
    add_row(record.cells, record.line);
  }
  if (lines_.empty()) refuse("it has no rows");
  check_last_row();
}

Table::Table(std::string_view text, const TableLayout& layout) : text_(text) {
  adopt(layout);
  RecordReader reader = layout.reader(text_);
  for (Record record; reader.next(record);) {
    if (!layout.skips(record) && layout.fits(record)) add_row(record.cells, record.line);
  }
}

void Table::adopt(const TableLayout& layout) {
  width_ = layout.width;
  separator_ = layout.separator;
  names_ = layout.names;
  is_json_ = layout.json != nullptr;
  warnings_.insert(warnings_.end(), layout.warnings.begin(), layout.warnings.end());
  // A vector that grows is held twice for a moment. Each cell but the last takes at least the byte that ends it.
  const std::size_t lines = std::ranges::count(text_, text_.find('\n') == std::string::npos ? '\r' : '\n') + 1;
  starts_.reserve(std::min(lines * width_, text_.size() + 1) + 1);
}

// The cells overwrite the text that has been read, which is never shorter than they are.
void Table::add_row(const std::vector<std::string>& cells, std::int64_t line) {
  for (const std::string& cell : std::span(cells).first(width_))
    starts_.push_back(starts_.back() + cell.copy(&text_[starts_.back()], cell.size()));
  lines_.push_back(line);
}

void Table::check_last_row() const {
  for (std::size_t column = 0; column < width_ && rows() > 2; ++column) {
    const std::string word = folded(cell(rows() - 1, column));
    if (!is_summary(word)) continue;
    std::size_t row = 0;
    while (folded(cell(row, column)) != word) ++row;
    if (row + 1 == rows())
      refuse("{}: the last row is a total, not a sample; delete it, or move it up if it is one", place(row, column));
  }
}

std::string Table::place(std::size_t column) const {
  const bool has_name = !names_.empty() && !names_[column].empty();
  return fmt::format("column {}{}", column + 1, has_name ? " (" + quoted_start(names_[column]) + ")" : "");
}

std::string Table::place(std::size_t row, std::size_t column) const {
  return fmt::format("line {}, {}", lines_[row], place(column));
}

}  // namespace ganglion
