// Columns of numbers that are known by their names, from a table or from the arrays of an NPZ file.
#pragma once

#include <filesystem>
#include <map>

#include "formats/table/table.hpp"

namespace ganglion {

struct NumberColumns {
  std::map<std::string, std::vector<double>> columns;  // all finite, and of one length
  std::vector<std::int64_t> lines;                     // empty for arrays
  std::vector<std::string> labels;
  std::vector<std::string> warnings;

  std::size_t rows() const { return columns.begin()->second.size(); }

  // "line 7" or "index 5"
  std::string place(std::size_t row) const;
};

// Other columns are ignored, unless one of the `optional` ones is missing and they might be meant for it. Errors give
// the place and the cause; callers add the file's name. There may be no rows. A table's column `labelled` holds text,
// and gives indices into `labels`.
NumberColumns read_number_columns(const std::filesystem::path& path, const std::vector<std::string>& required,
                                  const std::vector<std::string>& optional, TableOptions options,
                                  const std::string& labelled = "");

}  // namespace ganglion
