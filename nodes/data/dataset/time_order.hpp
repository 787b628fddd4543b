// Windows follow the order of the rows, so a table's dates must rise.
#pragma once

#include "nodes/data/dataset/series.hpp"

namespace ganglion {
class Table;
}

namespace ganglion::nodes {

// Each throws an InputError if the dates clearly run backwards, and warns if they are only doubtful. `series` is null
// if all rows make one.
void check_time_order(const Table& table, const Series* series, std::vector<std::string>& warnings);
void check_time_order(const Frame& frame, const Series* series, std::vector<std::string>& warnings);

}  // namespace ganglion::nodes
