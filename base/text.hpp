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

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Takes UTF-8 or UTF-16, and drops a byte order mark.
std::string decode_text(std::string_view bytes);

// From an encoding that iconv knows. Throws an InputError.
std::string to_utf8(std::string bytes, const char* encoding);

bool is_utf8(std::string_view text);

// The code points of UTF-8 text in the form NFC, with a line feed for each line end. Throws an InputError.
std::u32string characters_of(std::string_view text);

std::string utf8_of(char32_t character);

// Spells out control characters and broken UTF-8, so that a file's text cannot steer a terminal.
std::string printable(std::string_view text);

// Without the spaces around it, those that do not break and those without a width included.
std::string_view trimmed(std::string_view text);

// In lower case, and with spaces and common accents in one form, for comparing.
std::string folded(std::string_view text);

// Alphabetical in any case, with 2 before 10.
bool comes_before(const std::string& a, const std::string& b);

// In single quotes, and cut short if it is long.
std::string quoted_start(std::string_view text);

// "[a, b, c]", cut short if it is long.
std::string list_text(const std::vector<std::string>& names);

// "12 MB", "1.5 GB"
std::string bytes_text(std::size_t bytes);

// " Did you mean 'x'?" for the nearest candidate, else a list of a few, else nothing.
std::string suggest(std::string_view typed, const std::vector<std::string>& candidates);

// "1,234,567"
std::string with_commas(std::int64_t number);

// "1 step", "9,375 steps"
std::string counted(std::int64_t count, const std::string& noun);

}  // namespace ganglion
