#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace ganglion::nodes {

// A text has no rows, so hashes of passages stand in for them. A passage is chosen by its content, and is therefore
// found again wherever it has moved.
std::vector<std::uint64_t> hashes_of_passages(std::u32string_view text);

}  // namespace ganglion::nodes
