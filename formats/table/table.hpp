// A CSV, TSV or JSON Lines file as a grid of text. docs/data.md says what it takes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/table/cells.hpp"

namespace ganglion {

// It decides which remedies an error can offer.
enum class TableUse { training, targets, test, stream };

// What is left empty is found from the text.
struct TableOptions {
  std::optional<char> separator;
  std::optional<bool> header;
  std::optional<Decimal> decimal;
  std::vector<std::string> names;   // that the header is expected to have
  bool follows_training = false;    // so text without any of those names is no header
  bool had_decimal_commas = false;  // in training, which settles what this table leaves open
  bool had_numbered_names = false;  // in training, as pandas writes them above an array
  bool keeps_rows = false;          // no row can be dropped, since its position matters
  TableUse use = TableUse::training;
};

// Names that differ only in case, spaces, dashes and underscores have the same key.
std::string name_key(std::string_view name);

// Such as Total or Mean.
bool is_summary(std::string_view cell);

struct TableLayout;

class Table {
 public:
  // Errors give the line and the cause; callers add the file's name.
  Table(std::string bytes, const TableOptions& options);

  // The first rows of a stream. Those of another length are left out, since the stream may never come to them.
  Table(std::string_view text, const TableLayout& layout);

  std::size_t rows() const { return lines_.size(); }
  std::size_t columns() const { return width_; }
  char separator() const { return separator_; }
  bool is_json() const { return is_json_; }
  const std::vector<std::string>& names() const { return names_; }  // empty without a header
  const std::vector<std::string>& warnings() const { return warnings_; }

  std::string_view cell(std::size_t row, std::size_t column) const {
    const std::size_t index = row * width_ + column;
    return {&text_[starts_[index]], starts_[index + 1] - starts_[index]};
  }

  std::int64_t line(std::size_t row) const { return lines_[row]; }

  // "column 2 ('width')" and "line 7, column 2 ('width')"
  std::string place(std::size_t column) const;
  std::string place(std::size_t row, std::size_t column) const;

 private:
  void adopt(const TableLayout& layout);
  void add_row(const std::vector<std::string>& cells, std::int64_t line);
  void check_last_row() const;

  std::size_t width_ = 0;
  char separator_ = ',';
  bool is_json_ = false;
  std::vector<std::string> names_;
  std::vector<std::string> warnings_;
  std::string text_;  // starts with all cells, end to end
  std::vector<std::uint32_t> starts_{0};
  std::vector<std::uint32_t> lines_;
};

}  // namespace ganglion
