#include "formats/table/records.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/table/json_lines.hpp"

namespace ganglion {

std::size_t RecordReader::after_blanks(std::size_t position) const {
  while (position < rest_.size() && (rest_[position] == ' ' || (rest_[position] == '\t' && separator_ != '\t')))
    ++position;
  return position;
}

// False if the quotes turn out to be part of a plain cell, as in: "Big" Ben.
bool RecordReader::read_quoted(std::string& cell, std::size_t column) {
  if (!rest_.starts_with('"')) return false;
  cell.clear();
  std::size_t position = 1;
  for (;; ++position) {
    if (position == rest_.size()) refuse("line {}, column {}: a quote is never closed", line_, column);
    if (rest_[position] == '"' && rest_.substr(++position, 1) != "\"") break;
    cell += rest_[position];
  }
  if (separator_ != ' ') position = after_blanks(position);
  if (position < rest_.size() && !ends_cell(rest_[position])) return false;
  for (std::size_t i = 0; i < cell.size(); ++i)
    line_ += cell[i] == '\n' || (cell[i] == '\r' && cell[i + 1] != '\n') ? 1 : 0;
  cell = std::string(trimmed(cell));
  rest_.remove_prefix(position);
  return true;
}

void RecordReader::read_cells(Record& record) {
  record.line = line_;
  record.quoted_cells = 0;
  std::size_t count = 0;
  for (bool goes_on = true; goes_on;) {
    if (count == limits::table_columns)
      refuse("line {} has more than {} columns", line_, with_commas(limits::table_columns));
    if (count == record.cells.size()) record.cells.emplace_back();
    std::string& cell = record.cells[count++];
    rest_.remove_prefix(after_blanks(0));
    if (read_quoted(cell, count)) {
      ++record.quoted_cells;
    } else {
      const std::size_t end = std::ranges::find_if(rest_, [&](char c) { return ends_cell(c); }) - rest_.begin();
      cell = trimmed(rest_.substr(0, end));
      rest_.remove_prefix(end);
    }
    if (separator_ == ' ') rest_.remove_prefix(after_blanks(0));
    goes_on = !rest_.empty() && rest_[0] != '\n' && rest_[0] != '\r';
    if (!rest_.empty() && (!goes_on || separator_ != ' ')) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
  }
  record.cells.resize(count);
  record.next_line = ++line_;
}

bool RecordReader::next(Record& record) {
  if (json_ != nullptr) return json_->next(rest_, line_, record);
  for (skipped_cells_ = 0; !rest_.empty(); skipped_cells_ = std::max(skipped_cells_, record.cells.size())) {
    read_cells(record);
    if (record.extent() > 0) return true;
  }
  return false;
}

}  // namespace ganglion
