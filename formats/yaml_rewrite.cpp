#include <algorithm>

#include "formats/error.hpp"
#include "formats/yaml.hpp"
#include "formats/yaml_source.hpp"

namespace ganglion::yaml {
namespace {

bool is_written(const Entry& entry) { return entry.key_span.end > entry.key_span.begin; }

Value map_of(const Entry& entry) {
  Value map = Value::map();
  map.entries.push_back(entry);
  return map;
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
        edits_.push_back({{comments_above(entry), line_end(source_, end_of(entry))}, ""});
      } else if (kept_one) {
        edits_.push_back({{end_of(*written[i - 1]), end_of(entry)}, ""});
      } else {
        edits_.push_back({{entry.key_span.begin, written[i + 1]->key_span.begin}, ""});
      }
    }
    for (const Entry& entry : wanted.entries) {
      const auto before = std::ranges::find(old.entries, entry.key, &Entry::key);
      const bool is_new = before == old.entries.end();
      if (is_new || (!is_written(*before) && !same_content(before->value, entry.value))) {
        append(old, *written.back(), entry);
      }
    }
  }

  void patch_entry(const Entry& old, const Value& wanted, bool in_flow) {
    if (same_content(old.value, wanted)) return;
    const bool missing = old.value.span.begin == old.value.span.end;
    const bool block_list = old.value.is_list() && !old.value.flow && !old.value.borrowed;
    const bool grows_block = !in_flow && old.value.entries.empty() && !wanted.entries.empty() && !wanted.flow;
    if (grows_block) {
      edits_.push_back({{old.key_span.end, end_of(old)}, ":"});
      insert_lines(end_of(old), to_block_text(wanted, indent_of(old) + 2));
    } else if (missing || (block_list && old.value.items.size() != wanted.items.size())) {
      edits_.push_back({{old.key_span.end, end_of(old)}, ": " + to_flow_text(wanted)});
    } else {
      patch(old.value, wanted);
    }
  }

  void append(const Value& map, const Entry& last, const Entry& entry) {
    if (!map.flow)
      return insert_lines(std::max(map.span.end, end_of(last)), to_block_text(map_of(entry), indent_of(last)));
    const std::string braced = to_flow_text(map_of(entry));
    edits_.push_back({{end_of(last), end_of(last)}, ", " + braced.substr(1, braced.size() - 2)});
  }

  void insert_lines(std::size_t after, const std::string& lines) {
    const std::size_t position = line_end(source_, after);
    edits_.push_back({{position, position}, lines});
  }

  std::size_t indent_of(const Entry& entry) const {
    return entry.key_span.begin - line_begin(source_, entry.key_span.begin);
  }

  // A key with no value ends at its colon.
  std::size_t end_of(const Entry& entry) const {
    if (entry.value.span.begin != entry.value.span.end) return entry.value.span.end;
    const std::size_t next = skip_blanks(source_, entry.key_span.end);
    return source_[next] == ':' ? next + 1 : entry.key_span.end;
  }

  // Comment lines right above a nested key describe it, and go when it goes. Those at the margin may head the file.
  std::size_t comments_above(const Entry& entry) const {
    std::size_t begin = line_begin(source_, entry.key_span.begin);
    const std::size_t indent = indent_of(entry);
    while (begin > 0 && indent > 0) {
      const std::size_t above = line_begin(source_, begin - 1);
      if (source_.find_first_not_of(' ', above) != above + indent || source_[above + indent] != '#') break;
      begin = above;
    }
    return begin;
  }

  const std::string& source_;
  std::vector<Edit> edits_;
};

void collect_scalars(const Value& value, std::vector<Span>& spans) {
  if (value.borrowed) return;
  if (value.is_scalar()) spans.push_back(value.span);
  for (const Value& item : value.items) collect_scalars(item, spans);
  for (const Entry& entry : value.entries) {
    spans.push_back(entry.key_span);
    collect_scalars(entry.value, spans);
  }
}

std::string all_comments(std::string source) {
  std::vector<Span> scalars;
  collect_scalars(parse(source), scalars);
  for (const Span span : scalars) source.replace(span.begin, span.end - span.begin, span.end - span.begin, ' ');
  std::string comments;
  for (std::size_t at = source.find('#'); at != std::string::npos; at = source.find('#', line_end(source, at))) {
    comments += source.substr(at, line_end(source, at) - at);
  }
  return comments;
}

}  // namespace

std::string rewrite(const std::string& source, const Value& wanted) {
  if (same_content(parse(source), wanted)) return source;
  std::string ended = source;
  if (!ended.empty() && !ended.ends_with('\n')) ended += ended.find("\r\n") == std::string::npos ? "\n" : "\r\n";
  // Changing an anchored value also changes its aliases, which a further round then writes out.
  std::string text = ended;
  try {
    for (int round = 0; round < 4; ++round) {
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
  return all_comments(ended) + (wanted.entries.empty() ? to_flow_text(wanted) + "\n" : to_block_text(wanted));
}

}  // namespace ganglion::yaml
