// Infers each column's type and decimal mark from the kinds of its cells, and then parses the cells as numbers.
#pragma once

#include <array>
#include <unordered_map>

#include "formats/table/categories.hpp"
#include "formats/table/cell_errors.hpp"
#include "formats/table/table.hpp"

namespace ganglion {

// What each column holds, from one pass over the table.
class TableProfile {
 public:
  TableProfile(const Table& table, const TableOptions& options);

  bool has_decimal_commas() const { return has_decimal_commas_; }

  const Table& table() const { return table_; }
  std::size_t count(std::size_t column, CellKind kind) const { return columns_[column].counts[static_cast<int>(kind)]; }
  std::size_t numbers(std::size_t column) const;
  std::size_t filled(std::size_t column) const { return table_.rows() - count(column, CellKind::missing); }

  TableUse use() const { return options_.use; }

  // By name, or by number from 1, or from -1 at the end. Throws an InputError that lists the names.
  std::size_t find(const std::string& name) const;

  // By name alone. Throws an InputError if two have it.
  std::optional<std::size_t> find_named(const std::string& name) const;

  // Errors offer other remedies for a target.
  void mark_as_target(std::size_t column) { columns_[column].is_target = true; }

  bool is_missing(std::size_t row, std::size_t column) const;

  // In this column a mark such as NA is a word, and no missing value.
  void take_as_word(std::size_t column, std::string_view mark);

  // Each spelling once, in the order of the rows, until there are more than `most`.
  std::vector<std::string> spellings(std::size_t column, std::size_t most) const;

  // Empty if it is missing. If it is no number, or could be two, it is added to the errors and gives 0.
  std::optional<double> number(std::size_t row, std::size_t column) {
    return number_in(table_.cell(row, column), table_.line(row), column);
  }

  // The same for a cell that need not be in the table, such as one of a stream's later rows.
  std::optional<double> number_in(std::string_view cell, std::int64_t line, std::size_t column);

  // The same, but it records no error and takes an ambiguous mark for a decimal point.
  std::optional<double> peek_number(std::size_t row, std::size_t column) const;

  void report_missing(std::size_t row, std::size_t column);

  // Besides mending a cell that is not of its column's kind, as in ", or set 'header: true'".
  std::string other_remedies(std::int64_t line, std::size_t column) const;

  // Whoever reads cells must end with `errors().throw_if_any()`.
  CellErrors& errors() { return errors_; }

 private:
  struct Column {
    std::array<std::size_t, static_cast<int>(CellKind::count)> counts{};
    std::optional<Decimal> decimal;
    std::optional<std::string_view> unit;  // of its first number
    std::vector<std::string> literal_na_markers;
    bool is_target = false;
  };

  void find_literal_na_markers(std::size_t column);
  bool infer_decimal(std::string_view cell, std::size_t column);

  const Table& table_;
  TableOptions options_;
  CellErrors errors_;
  std::vector<Column> columns_;
  bool has_decimal_commas_ = false;
  std::unordered_multimap<std::string, std::size_t> by_key_;
};

}  // namespace ganglion
