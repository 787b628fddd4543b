#include "formats/models/darknet.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ganglion::darknet {
namespace {

// Beyond any real size, and small enough to multiply.
constexpr std::int64_t largest_integer = 1'000'000'000;

std::int64_t whole_number(const std::string& key, const std::string& text, int line, std::int64_t least) {
  const std::optional<std::int64_t> value = parse_integer(text);
  if (value && *value >= least && *value <= largest_integer) return *value;
  throw LineError(line, fmt::format("'{}' needs a whole number from {} to {}, not {}", key, least, largest_integer,
                                    quoted_start(text)));
}

}  // namespace

std::string Section::text(const std::string& key, const std::string& fallback) const {
  return has(key) ? options.at(key).text : fallback;
}

double Section::number(const std::string& key, double fallback) const {
  if (!has(key)) return fallback;
  const auto& [text, at] = options.at(key);
  if (const std::optional<double> value = parse_number(text)) return *value;
  throw LineError(at, fmt::format("'{}' needs a number, not {}", key, quoted_start(text)));
}

std::int64_t Section::integer(const std::string& key, std::int64_t fallback, std::int64_t least) const {
  return has(key) ? whole_number(key, options.at(key).text, options.at(key).line, least) : fallback;
}

std::vector<std::int64_t> Section::integers(const std::string& key) const {
  std::vector<std::int64_t> values;
  std::istringstream list(text(key, ""));
  for (std::string item; std::getline(list, item, ',');)
    values.push_back(whole_number(key, item, options.at(key).line, -largest_integer));
  if (values.empty()) throw LineError(line, fmt::format("[{}] needs '{}'", type, key));
  return values;
}

std::vector<Section> parse_sections(std::string_view text) {
  std::string plain = decode_text(text);
  if (plain.find('\n') == std::string::npos) std::ranges::replace(plain, '\r', '\n');
  std::vector<Section> sections;
  std::istringstream lines(plain);
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    line = folded(line.substr(0, line.find_first_of("#;")));
    std::erase_if(line, [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
    const std::size_t equals = line.find('=');
    if (line.empty()) continue;
    if (line.starts_with('[') && line.ends_with(']')) {
      sections.push_back({line.substr(1, line.size() - 2), number, {}});
    } else if (equals != std::string::npos && !sections.empty()) {
      sections.back().options.try_emplace(line.substr(0, equals), Section::Option{line.substr(equals + 1), number});
    } else {
      throw LineError(number, fmt::format("expected a [section]{}, not {}", sections.empty() ? "" : " or key=value",
                                          quoted_start(line)));
    }
  }
  return sections;
}

WeightsHeader read_header(std::span<const std::byte> file) {
  constexpr std::size_t short_header = 16;
  constexpr std::size_t long_header = 20;
  constexpr int marks_transposed = 1000;
  if (file.size() < short_header) refuse("it has {} bytes, and a header alone has {}", file.size(), short_header);
  std::array<std::int32_t, 3> version{};
  std::memcpy(version.data(), file.data(), sizeof version);
  const auto [major, minor, revision] = version;
  const bool counts_in_64_bits =
      std::int64_t{major} * 10 + minor >= 2 && major < marks_transposed && minor < marks_transposed;
  return {counts_in_64_bits ? long_header : short_header, major > marks_transposed || minor > marks_transposed,
          version == std::array{0, 2, 5}};
}

}  // namespace ganglion::darknet
