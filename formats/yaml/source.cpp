#include "formats/yaml/source.hpp"

#include <algorithm>

namespace ganglion::yaml {
namespace {

constexpr std::size_t npos = std::string_view::npos;

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

std::size_t quote_end(std::string_view source, std::size_t begin) {
  const char quote = source[begin];
  for (std::size_t i = begin + 1; i < source.size(); ++i) {
    const bool escape = quote == '"' ? source[i] == '\\' : source.substr(i, 2) == "''";
    if (escape) {
      ++i;
    } else if (source[i] == quote) {
      return i + 1;
    }
  }
  return npos;
}

}  // namespace

std::size_t skip_blanks(std::string_view source, std::size_t position) {
  while (position < source.size() && (is_space(source[position]) || source[position] == '#')) {
    position = source[position] == '#' ? line_end(source, position) : position + 1;
  }
  return position;
}

std::size_t skip_word(std::string_view source, std::size_t position) {
  return std::min(source.find_first_of(" \t\r\n,[]{}", position), source.size());
}

std::size_t skip_labels(std::string_view source, std::size_t position) {
  while (position < source.size() && (source[position] == '&' || source[position] == '!')) {
    position = skip_blanks(source, skip_word(source, position));
  }
  return position;
}

std::size_t scalar_end(std::string_view source, std::size_t begin, std::string_view text) {
  if (begin >= source.size()) return source.size();
  if (source[begin] == '"' || source[begin] == '\'') return quote_end(source, begin);
  // Without quotes, only white space differs between a scalar and its source.
  auto visible = std::ranges::count_if(text, [](char c) { return !is_space(c); });
  std::size_t position = begin;
  if (source[begin] == '|' || source[begin] == '>') {
    position = visible > 0 ? line_end(source, begin) : skip_word(source, begin);
  }
  for (; visible > 0 && position < source.size(); ++position) visible -= is_space(source[position]) ? 0 : 1;
  return position;
}

std::size_t flow_end(std::string_view source, std::size_t position) {
  for (position = skip_blanks(source, position); position < source.size();
       position = skip_blanks(source, position + 1)) {
    if (source[position] == ']' || source[position] == '}') return position + 1;
  }
  return source.size();
}

std::size_t line_begin(std::string_view source, std::size_t position) {
  return position == 0 ? 0 : source.rfind('\n', position - 1) + 1;
}

std::size_t line_end(std::string_view source, std::size_t position) {
  const std::size_t end = source.find('\n', position);
  return end == npos ? source.size() : end + 1;
}

std::string without_lone_returns(std::string text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  }
  return text;
}

}  // namespace ganglion::yaml
