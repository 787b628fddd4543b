// Gathers what is wrong with a table's cells, so that one error can list every column that needs the same remedy.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "formats/table/table.hpp"

namespace ganglion {

class CellErrors {
 public:
  explicit CellErrors(const Table& table) : table_(table) {}

  // Only errors of the first kind are kept, and only the first one is asked for its cause and remedy.
  template <class Describe>
  void add(std::string_view kind, std::int64_t line, std::size_t column, Describe describe) {
    if (lines_.empty()) {
      kind_ = kind;
      first_column_ = column;
      cause_ = describe();
    }
    if (kind == kind_) lines_.try_emplace(column, line);
  }

  // Throws an InputError if anything has been added.
  void throw_if_any();

 private:
  const Table& table_;
  std::string kind_;
  std::size_t first_column_ = 0;
  std::string cause_;
  std::map<std::size_t, std::int64_t> lines_;  // the first for each column
};

}  // namespace ganglion
