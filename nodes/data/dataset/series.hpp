// Which rows of a table belong to which series, as its `series_column` says.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ganglion {
class TableProfile;
struct Frame;
}  // namespace ganglion

namespace ganglion::nodes {

// In the order in which the table first names them. Empty without a `series_column`.
struct Series {
  std::vector<std::string> names;
  std::vector<std::vector<std::int64_t>> rows;
};

// Each throws an InputError if a row names no series.
Series series_in_table(const TableProfile& profile, std::size_t column, std::vector<std::string>& warnings);
Series series_in_frame(const Frame& frame, std::size_t column);

// Throws an InputError that says why `title`, the series' column, cannot have another use too.
[[noreturn]] void refuse_other_use_of_series(const std::string& title);

// Throws an InputError. Unlike a name, a number would find another column where new rows have them in another order.
[[noreturn]] void refuse_numbered_series(const std::string& title);

}  // namespace ganglion::nodes
