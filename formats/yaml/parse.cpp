// Builds the tree from yaml-cpp's events, because its own tree accepts duplicate keys, unclosed quotes and recursive
// aliases, ignores merge keys, and drops whatever follows a dedent.
#include <algorithm>
#include <map>
#include <sstream>
#include <unordered_map>
#include <utility>

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/yaml/place.hpp"
#include "formats/yaml/source.hpp"
#include "formats/yaml/yaml.hpp"

namespace ganglion::yaml {
namespace {

struct Extent {
  std::size_t values = 1;
  std::size_t depth = 0;
  std::size_t bytes = 0;
};

Extent extent_of(const Value& value) {
  Extent extent{.bytes = value.text.size()};
  const auto include = [&](const Value& child) {
    const Extent inner = extent_of(child);
    extent = {extent.values + inner.values, std::max(extent.depth, inner.depth + 1), extent.bytes + inner.bytes};
  };
  for (const Value& item : value.items) include(item);
  for (const Entry& entry : value.entries) {
    include(entry.value);
    extent.bytes += entry.key.size();
  }
  return extent;
}

void merge_into(Value& map, const Value& merged, int line, std::unordered_map<std::string, int>& keys) {
  if (merged.is_list()) {
    for (const Value& item : merged.items) merge_into(map, item, line, keys);
    return;
  }
  if (!merged.is_map()) throw LineError(line, "'<<' merges a map, or a list of maps");
  for (const Entry& entry : merged.entries) {
    if (keys.emplace(entry.key, entry.line).second) map.entries.push_back({entry.key, entry.value, entry.line, {}});
  }
}

class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(std::string_view source) : source_(source) {}

  Value take_root() { return std::exchange(root_, {}); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // The mark of a missing value is that of whatever comes next, so look for a spelling after the last thing read.
    std::size_t position = skip_blanks(source_, read_to_);
    while (position < source_.size() && position < static_cast<std::size_t>(mark.pos)) {
      position = skip_blanks(source_, position + 1);
    }
    Value value = start(Value::Kind::null, mark);
    value.span = {read_to_, read_to_};
    for (const std::string_view word : {"~", "null", "Null", "NULL"}) {
      const std::size_t end = position + word.size();
      if (source_.substr(position, word.size()) != word) continue;
      const bool is_key = source_.substr(skip_blanks(source_, end), 1) == ":";
      if (is_key != expects_key() || (!is_key && skip_word(source_, position) != end)) continue;
      value.text = word;
      value.span = {position, end};
    }
    finish(std::move(value), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const int line = mark.line + 1;
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw LineError(line, "an alias stands inside the value that it names");
    require_depth(open_.size() + count_copy(found->second, line).depth, line);
    Value value = found->second;
    value.borrowed = true;
    value.lines_below += std::exchange(value.line, line) - line;
    value.span = {static_cast<std::size_t>(mark.pos), skip_word(source_, mark.pos)};
    finish(std::move(value), YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    Value value = start(Value::Kind::scalar, mark);
    value.text = text;
    value.span.end = scalar_end(source_, value.span.begin, text);
    if (value.span.end == std::string::npos) throw LineError(value.line, "a quote is never closed");
    note_place(value);
    finish(std::move(value), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(Value::Kind::list, mark, anchor, style);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(Value::Kind::map, mark, anchor, style);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Value value;
    YAML::anchor_t anchor;
    bool has_key = false;
    std::unordered_map<std::string, int> key_lines;
  };

  static void require_depth(std::size_t depth, int line) {
    if (depth > limits::nesting) throw LineError(line, fmt::format("values nest more than {} deep", limits::nesting));
  }

  Extent count_copy(const Value& value, int line) {
    const Extent extent = extent_of(value);
    copied_.values += extent.values;
    copied_.bytes += extent.bytes;
    if (copied_.values > limits::aliased_values || copied_.bytes > limits::aliased_bytes) {
      throw LineError(line, fmt::format("anchors and aliases repeat more than {} values or {} of text",
                                        with_commas(limits::aliased_values), bytes_text(limits::aliased_bytes)));
    }
    return extent;
  }

  bool expects_key() const { return !open_.empty() && open_.back().value.is_map() && !open_.back().has_key; }

  // Scalars come in order, so a long line is counted only once.
  void note_place(Value& value) {
    for (; counted_to_ < value.span.begin; ++counted_to_) place_.pass(source_[counted_to_]);
    value.text_column = place_.column;
    value.lines_below = place_.line - value.line;
    const std::string_view written = source_.substr(value.span.begin, value.span.end - value.span.begin);
    if (written != value.text) value.spelling = written;
  }

  Value start(Value::Kind kind, const YAML::Mark& mark) const {
    Value value;
    value.kind = kind;
    value.line = mark.line + 1;
    value.span.begin = skip_labels(source_, std::min<std::size_t>(mark.pos, source_.size()));
    return value;
  }

  void open(Value::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
    require_depth(open_.size() + 1, mark.line + 1);
    Value value = start(kind, mark);
    value.flow = style == YAML::EmitterStyle::Flow && source_.find_first_of("[{", value.span.begin) == value.span.begin;
    read_to_ = value.span.begin + (value.flow ? 1 : 0);
    open_.push_back({std::move(value), anchor, false, {}});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    Value& value = done.value;
    value.span.end = value.flow ? flow_end(source_, read_to_) : read_to_;
    if (const Value* found = value.find("<<")) {
      const Value merged = *found;
      value.erase("<<");
      merge_into(value, merged, merged.line, done.key_lines);
    }
    finish(std::move(value), done.anchor);
  }

  void finish(Value value, YAML::anchor_t anchor) {
    read_to_ = value.span.end;
    if (++values_ > limits::project_values)
      throw LineError(value.line, fmt::format("there are more than {} values; keep data in a file of its own",
                                              with_commas(limits::project_values)));
    if (anchor != YAML::NullAnchor) {
      count_copy(value, value.line);
      anchors_[anchor] = value;
    }
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (open_.back().value.is_list()) {
      open_.back().value.items.push_back(std::move(value));
    } else if (expects_key()) {
      add_key(value);
    } else {
      Entry& entry = open_.back().value.entries.back();
      entry.value = std::move(value);
      if (entry.value.is_null()) entry.value.line = entry.line;
      open_.back().has_key = false;
    }
  }

  void add_key(const Value& key) {
    Open& map = open_.back();
    if (key.is_list() || key.is_map()) throw LineError(key.line, "a key must be plain text");
    // YAML allows a key 1,024 characters, and saving may spell a byte with four.
    constexpr std::size_t longest_key = 250;
    if (key.text.size() > longest_key)
      throw LineError(key.line, fmt::format("a key or a node's name has at most {} bytes", longest_key));
    if (const auto [earlier, is_new] = map.key_lines.emplace(key.text, key.line); !is_new) {
      throw LineError(key.line, fmt::format("'{}' is given twice; the first is on line {}", key.text, earlier->second));
    }
    map.value.entries.push_back({key.text, {}, key.line, key.span});
    map.has_key = true;
  }

  std::string_view source_;
  std::size_t counted_to_ = 0;
  Place place_;  // of that byte
  std::size_t read_to_ = 0;
  Extent copied_;
  std::size_t values_ = 0;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Value> anchors_;
  Value root_;
};

int line_at(std::string_view text, std::size_t position) {
  return static_cast<int>(std::ranges::count(text.substr(0, position), '\n')) + 1;
}

// yaml-cpp takes some control characters for the end of the text.
void check_characters(std::string_view text) {
  if (text.starts_with("\uFEFF") || text.starts_with("\xFE\xFF") || text.starts_with("\xFF\xFE"))
    throw LineError(1, "the text starts with two different byte order marks");
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto c = static_cast<unsigned char>(text[i]);
    if (c < 0x20 && c != '\t' && c != '\n' && c != '\r') {
      throw LineError(line_at(text, i), fmt::format("the control character {:#04x} has no place in YAML text", c));
    }
  }
}

std::string explain(const YAML::Exception& error, std::string_view text) {
  const std::size_t position = std::min<std::size_t>(std::max(error.mark.pos, 0), text.size());
  const std::string_view line = text.substr(line_begin(text, position));
  const bool tabbed = line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string_view::npos;
  if (line.starts_with("```")) return "``` is Markdown, and no part of YAML; delete this line";
  if (tabbed) return "this line is indented with a tab, and YAML takes only spaces";
  return fmt::format("this is not valid YAML ({}); check the indentation, colons and brackets up to here", error.msg);
}

}  // namespace

Value parse(const std::string& text) {
  check_characters(text);
  const std::string source = without_lone_returns(text);
  try {
    // Saving ends the last line, so it must not parse only while it is open.
    std::istringstream stream(source.ends_with('\n') ? source : source + '\n');
    YAML::Parser parser(stream);
    TreeBuilder builder(source);
    parser.HandleNextDocument(builder);
    Value root = builder.take_root();
    // Bounded, since yaml-cpp finds empty documents for ever at a stray comma.
    for (int extra = 0; parser.HandleNextDocument(builder); ++extra) {
      if (const Value more = builder.take_root(); !more.is_null() || extra > 8) {
        throw LineError(more.line,
                        "this lies outside the document: it is indented too little, or follows a second '---'");
      }
    }
    return root;
  } catch (const YAML::Exception& error) {
    // They come with text that is copied from a web page.
    for (const char* with_hard_space : {":\u00A0", "\n\u00A0", " \u00A0"}) {
      if (const std::size_t position = source.find(with_hard_space);
          position != std::string::npos && line_at(source, position) <= error.mark.line + 1)
        throw LineError(line_at(source, position + 1),
                        "this line has a space that does not break (U+00A0), and YAML needs a plain one");
    }
    throw LineError(std::max(error.mark.line + 1, 1), explain(error, source));
  }
}

}  // namespace ganglion::yaml
