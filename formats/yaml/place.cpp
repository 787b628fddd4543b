// Folding and indentation change only blanks. So the text and its spelling have the same other characters in the same
// order, once an escape counts as the character that it stands for.
#include "formats/yaml/place.hpp"

#include <algorithm>
#include <charconv>

namespace ganglion::yaml {
namespace {

bool is_blank_code(std::uint32_t code) { return code == ' ' || code == '\t' || code == '\r' || code == '\n'; }
bool starts_a_character(char byte) { return (byte & 0xC0) != 0x80; }
bool starts_a_mark(char byte) { return starts_a_character(byte) && !is_blank_code(static_cast<unsigned char>(byte)); }

struct Spelled {
  std::size_t length;
  bool is_mark;  // a character of the text that is not blank
};

Spelled first_of(std::string_view rest, char quote) {
  if (quote == '\'' && rest.starts_with("''")) return {2, true};
  if (quote != '"' || rest[0] != '\\' || rest.size() < 2) return {1, starts_a_mark(rest[0])};
  const std::size_t digits = rest[1] == 'x' ? 2 : rest[1] == 'u' ? 4 : rest[1] == 'U' ? 8 : 0;
  if (digits == 0) return {2, std::string_view("ntr \t\r\n").find(rest[1]) == std::string_view::npos};
  const std::string_view hex = rest.substr(2, digits);
  std::uint32_t code = 0;
  std::from_chars(hex.data(), hex.data() + hex.size(), code, 16);
  return {2 + hex.size(), !is_blank_code(code)};
}

}  // namespace

void Place::pass(char byte) {
  if (byte == '\n') {
    *this = {line + 1, 1};
  } else if (starts_a_character(byte)) {
    ++column;
  }
}

std::optional<Place> place_in_file(const Value& scalar, std::size_t position) {
  if (scalar.text_column == 0) return std::nullopt;
  const std::string_view text = scalar.text;
  std::string_view rest = scalar.spelling.empty() ? text : scalar.spelling;
  Place place{scalar.line + scalar.lines_below, scalar.text_column};
  const auto pass = [&](std::size_t count) {
    for (const char byte : rest.substr(0, count)) place.pass(byte);
    rest.remove_prefix(std::min(count, rest.size()));
  };
  const char style = scalar.spelling.empty() ? ' ' : rest[0];
  if (style == '"' || style == '\'') pass(1);
  if (style == '|' || style == '>') pass(rest.find('\n'));

  // At the end of a line, the place is just behind its last character.
  const std::string_view after = text.substr(std::min(position, text.size()));
  const bool has_next = std::ranges::any_of(after.substr(0, after.find('\n')), starts_a_mark);
  auto marks = std::ranges::count_if(text.substr(0, position), starts_a_mark);
  while (!rest.empty() && (marks > 0 || has_next)) {
    const Spelled next = first_of(rest, style);
    if (next.is_mark && marks-- == 0) break;
    pass(next.length);
  }
  return place;
}

}  // namespace ganglion::yaml
