// Plain text for a terminal.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace ganglion::runner {

using TextRow = std::vector<std::string>;

// Indented, with aligned columns. Control characters in the cells are spelled out.
std::string table_text(const std::vector<TextRow>& rows, const std::set<std::size_t>& right_aligned = {});

// "0.42 s", "3 min 05 s", "2 h 10 min"
std::string duration_text(double seconds);

}  // namespace ganglion::runner
