// Finds in YAML text what the parser's events leave out: where things end.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace ganglion::yaml {

// The next character that is neither white space nor part of a comment.
std::size_t skip_blanks(std::string_view source, std::size_t position);

// The end of an alias, anchor or tag.
std::size_t skip_word(std::string_view source, std::size_t position);

// Past any anchor and tag.
std::size_t skip_labels(std::string_view source, std::size_t position);

// The end of the scalar at `begin` whose value is `text`, or npos if its quote is never closed.
std::size_t scalar_end(std::string_view source, std::size_t begin, std::string_view text);

// Past the bracket that closes a flow collection whose last value ends at `position`.
std::size_t flow_end(std::string_view source, std::size_t position);

std::size_t line_begin(std::string_view source, std::size_t position);

// Past the line break.
std::size_t line_end(std::string_view source, std::size_t position);

// Each becomes a line feed, since neither yaml-cpp nor these functions take one for a line break.
std::string without_lone_returns(std::string text);

struct Value;

// Where the lines start below the | or > of a scalar, or npos if it has neither.
std::size_t block_scalar_lines(std::string_view source, const Value& value);

// A text of several lines as it is written after `|`.
struct Literal {
  std::string header;
  std::string lines;
};

// Empty unless the value is such a text, and would be read back exactly.
std::optional<Literal> as_literal(const Value& value, std::size_t indent);

}  // namespace ganglion::yaml
