// Finds a table's separator, header and first row from the start of its text.
#pragma once

#include <memory>

#include "formats/table/records.hpp"
#include "formats/table/table.hpp"

namespace ganglion {

struct TableLayout {
  char separator;
  std::size_t width;
  std::vector<std::string> names;  // empty without a header
  std::int64_t first_line;         // of the rows
  std::vector<std::string> warnings;
  std::shared_ptr<const JsonColumns> json;  // null unless the text is JSON Lines

  RecordReader reader(std::string_view text, std::int64_t line = 1) const {
    return {text, separator, line, json.get()};
  }

  // A title, a comment or a header, which may come again.
  bool skips(const Record& record) const;

  bool fits(const Record& record) const { return record.cells.size() >= width && record.extent() <= width; }
  void require_fit(const Record& record) const;
};

// 0, 1, 2 and so on, as pandas names the columns of an array.
bool numbers_the_columns(const Record& record);

TableLayout find_layout(std::string_view text, const TableOptions& options);

}  // namespace ganglion
