// What is refused for its size alone. docs/limits.md lists these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace ganglion::limits {

constexpr std::size_t project_bytes = 32'000'000;
constexpr std::size_t nesting = 200;
constexpr std::size_t project_values = 4'000'000;
constexpr std::size_t aliased_values = 1'000'000;
constexpr std::size_t aliased_bytes = 64'000'000;
constexpr int nodes = 200'000;
constexpr std::size_t text_bytes = 4'000'000'000;
constexpr std::size_t table_columns = 1'000'000;
constexpr std::size_t stream_line_bytes = 64'000'000;
constexpr std::size_t array_header_bytes = 65'536;
constexpr std::size_t axes = 32;
constexpr std::int64_t image_pixels = 250'000'000;

// Of this machine, or of the container that the program runs in.
std::size_t memory_bytes();

// Throws an InputError if `what` could never fit.
void require_memory(std::size_t bytes, const std::string& what);

}  // namespace ganglion::limits
