// Reads a table of numbers a row at a time, from a file or a pipe of any length. Its first lines tell how it is
// written.
#pragma once

#include <cmath>
#include <deque>
#include <filesystem>
#include <memory>
#include <span>

#include "formats/line_reader.hpp"
#include "formats/table/layout.hpp"
#include "formats/table/profile.hpp"

namespace ganglion {

// Errors and warnings name the file and the line.
class TableStream {
 public:
  // A row gives `width` numbers. Columns of dates are left out, and so are identifiers if it has more.
  TableStream(const std::filesystem::path& path, std::size_t width, TableOptions options);

  // Of the first lines, which it reads if they are not read yet.
  std::vector<std::string> warnings();

  // False at the end.
  bool read(std::span<float> row);

 private:
  // Of a column's numbers so far.
  struct Range {
    double least = INFINITY;
    double most = -INFINITY;
    double worst_rounding = 0;

    void add(double number);
    bool loses_precision() const;
    std::string describe_rounding() const;
  };

  // What the first lines have told.
  struct Format {
    Format(std::string_view text, const TableOptions& options);

    TableLayout layout;
    Table table;
    TableProfile profile;
    std::vector<std::size_t> columns;  // that are read
    std::vector<std::size_t> left_out;
    std::vector<Range> ranges;  // for each column of the table
  };

  // Null while there is no row.
  Format* format();
  std::string read_start();
  void choose_columns(Format& format) const;
  static void require_precision(const Format& format, std::size_t column);
  void convert(Format& format, std::span<float> row) const;

  std::filesystem::path path_;
  std::size_t width_;
  TableOptions options_;
  LineReader lines_;
  std::deque<std::string> start_;  // lines that have been looked at, and not yet given
  std::unique_ptr<Format> format_;
  Record record_;
  std::int64_t line_ = 0;
};

}  // namespace ganglion
