#include "base/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>

#include <fmt/format.h>

#include "base/nearest_name.hpp"
#include "base/unicode.hpp"

namespace ganglion {
namespace {

template <class Number>
std::optional<Number> parse_all(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  const std::string lower = folded(text);
  if (lower == ".nan") return std::numeric_limits<double>::quiet_NaN();
  if (lower == ".inf" || lower == "+.inf") return std::numeric_limits<double>::infinity();
  if (lower == "-.inf") return -std::numeric_limits<double>::infinity();
  return parse_all<double>(text);
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (const auto exact = parse_all<std::int64_t>(text)) return exact;
  // To many, 10.000 is ten thousand.
  if (text.ends_with(".000") && text.size() <= 7 && !text.starts_with('0')) return std::nullopt;
  const auto number = parse_all<double>(text);
  if (!number || std::abs(*number) > 0x1p53 || std::floor(*number) != *number) return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string lower = folded(text);
  if (lower == "true" || lower == "yes" || lower == "on") return true;
  if (lower == "false" || lower == "no" || lower == "off") return false;
  return std::nullopt;
}

bool comes_before(const std::string& a, const std::string& b) {
  const int order = strverscmp(sort_key(a).c_str(), sort_key(b).c_str());
  return order != 0 ? order < 0 : a < b;
}

std::string quoted_start(std::string_view text) {
  std::size_t end = std::min<std::size_t>(text.size(), 60);
  while (end > 0 && end < text.size() && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80) --end;
  return fmt::format("'{}{}'", text.substr(0, end), end < text.size() ? "..." : "");
}

std::string list_text(const std::vector<std::string>& names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 24);
  return fmt::format("[{}{}]", fmt::join(std::span(names).first(shown), ", "), shown < names.size() ? ", ..." : "");
}

std::string bytes_text(std::size_t bytes) {
  const auto size = static_cast<double>(bytes);
  return size < 1e9 ? fmt::format("{:.0f} MB", std::ceil(size / 1e6)) : fmt::format("{:.1f} GB", size / 1e9);
}

std::string suggest(std::string_view typed, const std::vector<std::string>& candidates) {
  constexpr std::size_t longest_list = 24;
  if (const std::string* best = nearest_name(typed, candidates)) return fmt::format(" Did you mean '{}'?", *best);
  if (candidates.empty() || candidates.size() > longest_list) return "";
  return fmt::format(" Choose from: {}.", fmt::join(candidates, ", "));
}

std::string with_commas(std::int64_t number) {
  std::string digits = std::to_string(number);
  const std::size_t first = number < 0 ? 1 : 0;
  for (std::size_t end = digits.size(); end > first + 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string counted(std::int64_t count, const std::string& noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

}  // namespace ganglion
