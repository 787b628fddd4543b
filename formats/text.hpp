// Numbers and names as text, the same under every locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ganglion {

// Decimal only, so 010 is ten. YAML's .nan and .inf are numbers.
std::optional<double> parse_number(std::string_view text);

// Also takes a whole number written as 1e4 or 100.0.
std::optional<std::int64_t> parse_integer(std::string_view text);

std::optional<bool> parse_boolean(std::string_view text);

// Takes UTF-8 or UTF-16, and drops a byte order mark.
std::string decode_text(std::string_view bytes);

bool is_utf8(std::string_view text);

// The code points of UTF-8 text, with each CRLF as one line feed. Throws an InputError if it is not UTF-8.
std::u32string characters_of(std::string_view text);

std::string utf8_of(char32_t character);

// Spells out control characters and broken UTF-8, so that a file's text cannot steer a terminal.
std::string printable(std::string_view text);

// " Did you mean 'x'?" for the nearest candidate, else a list of a few, else nothing.
std::string suggest(std::string_view typed, const std::vector<std::string>& candidates);

// "1,234,567"
std::string with_commas(std::int64_t number);

// "1 step", "9,375 steps"
std::string counted(std::int64_t count, const std::string& noun);

}  // namespace ganglion
