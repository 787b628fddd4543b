// Splits text into records of cells, as RFC 4180 does, with any separator and any line end.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ganglion {

struct Record {
  std::int64_t line = 0;           // on which it starts
  std::int64_t next_line = 0;      // after it, since a quoted cell may hold line ends
  std::vector<std::string> cells;  // without quotes and the spaces around them
  std::size_t quoted_cells = 0;

  // Up to the last cell that holds anything.
  std::size_t extent() const {
    return cells.rend() -
           std::find_if_not(cells.rbegin(), cells.rend(), [](const std::string& cell) { return cell.empty(); });
  }
};

class JsonColumns;

class RecordReader {
 public:
  // A space as the separator stands for any run of spaces and tabs. With `json` the text is JSON Lines.
  RecordReader(std::string_view text, char separator, std::int64_t first_line = 1, const JsonColumns* json = nullptr)
      : rest_(text), separator_(separator), line_(first_line), json_(json) {}

  // Skips records with nothing in them. False at the end. Throws an InputError if a quote is never closed.
  bool next(Record& record);

  // The most cells of those that were skipped just before the last one.
  std::size_t skipped_cells() const { return skipped_cells_; }

 private:
  bool ends_cell(char c) const { return c == separator_ || c == '\n' || c == '\r' || (separator_ == ' ' && c == '\t'); }
  std::size_t after_blanks(std::size_t position) const;
  bool read_quoted(std::string& cell, std::size_t column);
  void read_cells(Record& record);

  std::string_view rest_;
  char separator_;
  std::int64_t line_;
  const JsonColumns* json_;
  std::size_t skipped_cells_ = 0;
};

}  // namespace ganglion
