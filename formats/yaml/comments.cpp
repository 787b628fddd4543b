#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "formats/yaml/source.hpp"
#include "formats/yaml/yaml.hpp"

namespace ganglion::yaml {
namespace {

void blank_scalars(const Value& value, std::string& source) {
  const auto blank = [&](Span span) {
    std::replace_if(
        source.begin() + span.begin, source.begin() + span.end, [](char c) { return c != '\n'; }, ' ');
  };
  if (value.borrowed) return;
  const std::size_t lines = block_scalar_lines(source, value);
  if (value.is_scalar()) blank({lines < value.span.end ? lines : value.span.begin, value.span.end});
  for (const Value& item : value.items) blank_scalars(item, source);
  for (const Entry& entry : value.entries) {
    if (entry.key_span.end == entry.key_span.begin) continue;  // merged in from elsewhere
    blank(entry.key_span);
    blank_scalars(entry.value, source);
  }
}

std::string_view trimmed(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return line.substr(0, line.find_last_not_of(" \t\r\n") + 1);
}

// The start of the line of `after` that follows what stood last before `position` in `before`.
std::size_t place_for(std::string_view before, std::size_t position, std::string_view after) {
  for (std::size_t end = line_begin(before, position); end > 0;) {
    const std::size_t begin = line_begin(before, end - 1);
    const std::string_view line = trimmed(before.substr(begin, end - begin));
    const std::size_t found = after.find(line);
    if (!line.empty() && found != std::string::npos && found == after.rfind(line)) return line_end(after, found);
    end = begin;
  }
  return 0;
}

}  // namespace

std::vector<Comment> comments_of(const std::string& source) {
  std::string bare = without_lone_returns(source);
  blank_scalars(parse(source), bare);
  std::vector<Comment> comments;
  for (std::size_t at = bare.find('#'); at != std::string::npos; at = bare.find('#', line_end(bare, at)))
    comments.push_back({at, std::string(trimmed(std::string_view(source).substr(at, line_end(bare, at) - at)))});
  return comments;
}

std::string with_comments_of(const std::string& before, std::string after) {
  if (before.find('#') == std::string::npos) return after;
  std::multiset<std::string> kept;
  for (Comment& comment : comments_of(after)) kept.insert(std::move(comment.text));
  const char* line_break = after.find("\r\n") == std::string::npos ? "\n" : "\r\n";
  std::vector<Comment> comments = comments_of(before);
  // Last first, since several may go to one place.
  std::ranges::reverse(comments);
  for (const Comment& comment : comments) {
    if (kept.extract(comment.text)) continue;
    const std::size_t place = place_for(before, comment.position, after);
    const std::size_t indent = std::min(after.find_first_not_of(' ', place), after.size()) - place;
    const std::string line = comment.text + line_break;
    const std::string tried = after.substr(0, place) + std::string(indent, ' ') + line + after.substr(place);
    try {
      after = same_content(parse(tried), parse(after)) ? tried : line + after;
    } catch (const LineError&) {
      after.insert(0, line);  // the place lay inside a text of several lines
    }
  }
  return after;
}

}  // namespace ganglion::yaml
