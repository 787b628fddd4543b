// Darknet's .cfg and .weights files. Errors give the cause; callers add the file's name.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ganglion::darknet {

// The readers of values throw a LineError.
struct Section {
  struct Option {
    std::string text;
    int line;
  };

  std::string type;
  int line;
  std::map<std::string, Option> options;

  bool has(const std::string& key) const { return options.contains(key); }
  std::string text(const std::string& key, const std::string& fallback) const;
  double number(const std::string& key, double fallback) const;
  std::int64_t integer(const std::string& key, std::int64_t fallback, std::int64_t least = 0) const;
  std::vector<std::int64_t> integers(const std::string& key) const;
};

// Throws a LineError. As in Darknet, the first of two equal keys counts.
std::vector<Section> parse_sections(std::string_view text);

struct WeightsHeader {
  std::size_t bytes;
  bool has_transposed_matrices;  // in connected layers
  bool is_of_the_fork;           // AlexeyAB's, which writes version 0.2.5
};

WeightsHeader read_header(std::span<const std::byte> file);

}  // namespace ganglion::darknet
