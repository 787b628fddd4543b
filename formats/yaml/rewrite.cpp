#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "formats/yaml/source.hpp"
#include "formats/yaml/yaml.hpp"

namespace ganglion::yaml {
namespace {

bool is_written(const Entry& entry) { return entry.key_span.end > entry.key_span.begin; }

Value map_of(const Entry& entry) {
  Value map = Value::map();
  map.entries.push_back(entry);
  return map;
}

std::string unbraced(const Entry& entry) {
  const std::string braced = to_flow_text(map_of(entry));
  return braced.substr(1, braced.size() - 2);
}

std::size_t indent_of(const std::string& source, const Entry& entry) {
  return entry.key_span.begin - line_begin(source, entry.key_span.begin);
}

// A key with no value ends at its colon.
std::size_t end_of(const std::string& source, const Entry& entry) {
  if (entry.value.span.begin != entry.value.span.end) return entry.value.span.end;
  const std::size_t next = skip_blanks(source, entry.key_span.end);
  return source[next] == ':' ? next + 1 : entry.key_span.end;
}

// Comment lines right above a nested key describe it, and go when it goes. Those at the margin may head the file.
std::size_t comments_above(const std::string& source, const Entry& entry) {
  std::size_t begin = line_begin(source, entry.key_span.begin);
  const std::size_t indent = indent_of(source, entry);
  while (begin > 0 && indent > 0) {
    const std::size_t above = line_begin(source, begin - 1);
    if (source.find_first_not_of(' ', above) != above + indent || source[above + indent] != '#') break;
    begin = above;
  }
  return begin;
}

// Collects the replacements that turn the source's tree into the wanted one.
class Patcher {
 public:
  explicit Patcher(const std::string& source) : source_(source) {}

  void patch(const Value& old, const Value& wanted) {
    if (same_content(old, wanted)) return;
    const bool editable = old.kind == wanted.kind && !old.borrowed;
    if (editable && old.is_map() && keeps_an_entry(old, wanted)) {
      patch_map(old, wanted);
    } else if (editable && old.is_list() && old.items.size() == wanted.items.size()) {
      for (std::size_t i = 0; i < old.items.size(); ++i) patch(old.items[i], wanted.items[i]);
    } else {
      edits_.push_back({old.span, to_flow_text(wanted)});
    }
  }

  void write_out_aliases(const Value& value) {
    if (value.borrowed) return edits_.push_back({value.span, to_flow_text(value)});
    for (const Value& item : value.items) write_out_aliases(item);
    for (const Entry& entry : value.entries) {
      if (is_written(entry)) write_out_aliases(entry.value);
    }
  }

  std::string result() {
    std::ranges::stable_sort(edits_, {}, [](const Edit& edit) { return std::pair(edit.span.begin, edit.span.end); });
    const bool crlf = source_.find("\r\n") != std::string::npos;
    std::string text;
    std::size_t copied = 0;
    for (const Edit& edit : edits_) {
      if (edit.span.begin > copied) text.append(source_, copied, edit.span.begin - copied);
      for (const char c : edit.text) text += crlf && c == '\n' ? "\r\n" : std::string(1, c);
      copied = std::max(copied, edit.span.end);
    }
    return text + source_.substr(copied);
  }

 private:
  struct Edit {
    Span span;
    std::string text;
  };

  static bool keeps_an_entry(const Value& old, const Value& wanted) {
    const auto written = [&](const Entry& entry) { return is_written(entry) && (!old.flow || wanted.find(entry.key)); };
    return !wanted.entries.empty() && std::ranges::any_of(old.entries, written);
  }

  void patch_map(const Value& old, const Value& wanted) {
    std::vector<const Entry*> written;
    for (const Entry& entry : old.entries) {
      if (is_written(entry)) written.push_back(&entry);
    }
    bool kept_one = false;
    for (std::size_t i = 0; i < written.size(); ++i) {
      const Entry& entry = *written[i];
      if (const Value* value = wanted.find(entry.key)) {
        patch_entry(entry, *value, old.flow);
        kept_one = true;
      } else if (!old.flow) {
        edits_.push_back({{comments_above(source_, entry), line_end(source_, end_of(source_, entry))}, ""});
      } else if (kept_one) {
        edits_.push_back({{end_of(source_, *written[i - 1]), end_of(source_, entry)}, ""});
      } else {
        edits_.push_back({{entry.key_span.begin, written[i + 1]->key_span.begin}, ""});
      }
    }
    // A new entry keeps its place before the next old one.
    std::vector<const Entry*> added;
    for (const Entry& entry : wanted.entries) {
      const auto before = std::ranges::find(old.entries, entry.key, &Entry::key);
      if (before == old.entries.end() || (!is_written(*before) && !same_content(before->value, entry.value))) {
        added.push_back(&entry);
      } else if (is_written(*before)) {
        for (const Entry* each : std::exchange(added, {})) insert_before(old, *before, *each);
      }
    }
    for (const Entry* entry : added) append(old, *written.back(), *entry);
  }

  void insert_before(const Value& map, const Entry& next, const Entry& entry) {
    const std::size_t position = map.flow ? next.key_span.begin : comments_above(source_, next);
    edits_.push_back({{position, position},
                      map.flow ? unbraced(entry) + ", " : to_block_text(map_of(entry), indent_of(source_, next))});
  }

  void patch_entry(const Entry& old, const Value& wanted, bool in_flow) {
    if (same_content(old.value, wanted)) return;
    // A comment may follow the | of a block scalar, so its lines and that sign are replaced apart.
    if (const std::size_t lines = block_scalar_lines(source_, old.value); lines < old.value.span.end) {
      edits_.push_back({{lines, line_end(source_, old.value.span.end)}, ""});
      Entry header = old;
      header.value.span.end = skip_word(source_, old.value.span.begin);
      return patch_entry(header, wanted, in_flow);
    }
    const bool missing = old.value.span.begin == old.value.span.end;
    const bool block_list = old.value.is_list() && !old.value.flow && !old.value.borrowed;
    const bool grows_block = !in_flow && old.value.entries.empty() && !wanted.entries.empty() && !wanted.flow;
    const bool follows_a_comment = source_.find('#', old.key_span.end) < old.value.span.begin;
    const std::optional<Literal> literal =
        in_flow || follows_a_comment ? std::nullopt : as_literal(wanted, indent_of(source_, old) + 2);
    if (literal) {
      edits_.push_back({{old.key_span.end, end_of(source_, old)}, ": " + literal->header});
      insert_lines(end_of(source_, old), literal->lines);
    } else if (grows_block) {
      edits_.push_back({{old.key_span.end, end_of(source_, old)}, ":"});
      insert_lines(end_of(source_, old), to_block_text(wanted, indent_of(source_, old) + 2));
    } else if (missing || (block_list && old.value.items.size() != wanted.items.size())) {
      edits_.push_back({{old.key_span.end, end_of(source_, old)}, ": " + to_flow_text(wanted)});
    } else {
      patch(old.value, wanted);
    }
  }

  void append(const Value& map, const Entry& last, const Entry& entry) {
    if (!map.flow)
      return insert_lines(std::max(map.span.end, end_of(source_, last)),
                          to_block_text(map_of(entry), indent_of(source_, last)));
    edits_.push_back({{end_of(source_, last), end_of(source_, last)}, ", " + unbraced(entry)});
  }

  void insert_lines(std::size_t after, const std::string& lines) {
    const std::size_t position = line_end(source_, after);
    edits_.push_back({{position, position}, lines});
  }

  const std::string& source_;
  std::vector<Edit> edits_;
};

// Changing an anchored value also changes its aliases, and a moved entry arrives as it was, so this takes rounds.
std::optional<std::string> patched(std::string text, const Value& wanted) {
  try {
    for (int round = 0; round < 5; ++round) {
      const Value old = parse(text);
      if (same_content(old, wanted)) return text;
      if (!old.is_map()) break;
      Patcher patcher(text);
      patcher.patch(old, wanted);
      text = patcher.result();
    }
  } catch (const LineError&) {
    // An edit broke the text, as removing an anchor that is still in use does.
  }
  return std::nullopt;
}

void forget_written_lines(Value& value) {
  for (Entry& entry : value.entries) {
    entry.lines.clear();
    forget_written_lines(entry.value);
  }
}

}  // namespace

std::string lines_of(const std::string& source, const Entry& entry) {
  const std::size_t indent = indent_of(source, entry);
  if (!is_written(entry) || source.find_first_not_of(' ', entry.key_span.begin - indent) != entry.key_span.begin)
    return "";
  std::string lines;
  const std::size_t end = line_end(source, end_of(source, entry));
  for (std::size_t begin = comments_above(source, entry); begin < end; begin = line_end(source, begin)) {
    const std::size_t first = std::min(source.find_first_not_of(' ', begin), begin + indent);
    lines += source.substr(first, line_end(source, begin) - first);
  }
  std::erase(lines, '\r');
  if (!lines.ends_with('\n')) lines += '\n';
  try {
    return same_content(parse(lines), map_of(entry)) ? lines : "";
  } catch (const LineError&) {
    return "";  // it uses an anchor from elsewhere
  }
}

std::string with_key_renamed(const std::string& source, const Entry& entry, const std::string& key) {
  if (!is_written(entry)) return source;
  return source.substr(0, entry.key_span.begin) + to_flow_text(Value::scalar(key)) + source.substr(entry.key_span.end);
}

std::string rewrite(const std::string& source, const Value& wanted) {
  std::string ended = without_lone_returns(source);
  if (!ended.empty() && !ended.ends_with('\n')) ended += ended.find("\r\n") == std::string::npos ? "\n" : "\r\n";
  if (std::optional<std::string> text = patched(ended, wanted)) return *text == ended ? source : *text;
  Patcher without_aliases(ended);
  without_aliases.write_out_aliases(parse(ended));
  if (std::optional<std::string> text = patched(without_aliases.result(), wanted)) return *text;
  Value plain = wanted;
  forget_written_lines(plain);
  std::string comments;
  for (const Comment& comment : comments_of(ended)) comments += comment.text + "\n";
  return comments + (wanted.entries.empty() ? to_flow_text(wanted) + "\n" : to_block_text(plain));
}

}  // namespace ganglion::yaml
