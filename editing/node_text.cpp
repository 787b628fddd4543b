#include "editing/node_text.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/project/stacks.hpp"
#include "engine/project/type_file.hpp"
#include "formats/yaml/source.hpp"

namespace ganglion::editing {
namespace {

using yaml::line_begin;
using yaml::line_end;

std::size_t column_of(const std::string& source, std::size_t position) {
  return position - line_begin(source, position);
}

int line_of(std::string_view source, std::size_t position) {
  return 1 + static_cast<int>(std::ranges::count(source.substr(0, position), '\n'));
}

// Null unless the node has lines of its own in the project.
const yaml::Entry* entry_with_lines(const Project& project, const std::string& node) {
  const auto [group, name] = split_address(node);
  const yaml::Value* around = find_description(project.tree(), group);
  const yaml::Value* nodes = around != nullptr ? around->find("nodes") : nullptr;
  if (nodes == nullptr || nodes->flow || nodes->borrowed || around->borrowed) return nullptr;
  const auto entry = std::ranges::find(nodes->entries, name, &yaml::Entry::key);
  return entry != nodes->entries.end() && entry->key_span.end > entry->key_span.begin ? &*entry : nullptr;
}

bool is_block_map(const yaml::Value& value) { return value.is_map() && !value.flow && !value.borrowed; }

// The lines below the key, with the comments at their end that are indented as they are.
yaml::Span lines_below(const std::string& source, const yaml::Entry& entry) {
  yaml::Span lines{line_end(source, entry.key_span.end), line_end(source, entry.value.span.end)};
  for (std::size_t next = lines.end; (next = source.find_first_not_of(" \r\n", next)) != std::string::npos;) {
    if (column_of(source, next) <= column_of(source, entry.key_span.begin)) break;
    next = lines.end = line_end(source, next);
  }
  return lines;
}

std::string dedented(const std::string& source, yaml::Span lines, std::size_t indent) {
  std::string text;
  for (std::size_t begin = lines.begin; begin < lines.end; begin = line_end(source, begin)) {
    const std::size_t first = std::min({source.find_first_not_of(' ', begin), begin + indent, source.size()});
    text += source.substr(first, line_end(source, begin) - first);
  }
  std::erase(text, '\r');
  return text.ends_with('\n') ? text : text + '\n';
}

std::string indented_lines(std::string_view text, std::size_t indent, const char* line_break) {
  text = text.substr(0, text.find_last_not_of(" \r\n") + 1);
  std::string lines;
  for (std::size_t begin = 0; begin < text.size(); begin = line_end(text, begin)) {
    const std::string_view line = text.substr(begin, text.find('\n', begin) - begin);
    lines.append(line.empty() ? 0 : indent, ' ').append(line).append(line_break);
  }
  return lines;
}

// Empty unless the node's lines in the project make sense by themselves.
std::optional<NodeText> own_lines(const Project& project, const std::string& node) {
  const yaml::Entry* entry = entry_with_lines(project, node);
  if (entry == nullptr || !is_block_map(entry->value)) return std::nullopt;
  const std::string& source = project.source();
  const yaml::Span lines = lines_below(source, *entry);
  const std::size_t indent = column_of(source, entry->value.span.begin);
  NodeText own{dedented(source, lines, indent), {line_of(source, lines.begin), static_cast<int>(indent)}, true};
  try {
    return yaml::same_content(yaml::parse(own.text), entry->value) ? std::optional(std::move(own)) : std::nullopt;
  } catch (const LineError&) {
    return std::nullopt;  // it uses an anchor from elsewhere
  }
}

void require_type(const yaml::Value& description, const std::string& type) {
  const auto is_type = [](const yaml::Entry& entry) { return folded(entry.key) == "type"; };
  const auto entry = std::ranges::find_if(description.entries, is_type);
  const bool has_type = entry != description.entries.end();
  if (!has_type || folded(entry->value.text) != folded(type))
    throw LineError(has_type ? entry->line : 1, fmt::format("the text needs the line 'type: {}'", type));
}

// A key at the margin, with the lines up to the next one. The lines before the first have the empty key.
struct Section {
  std::string key;
  std::string lines;
};

std::vector<Section> sections_of(const std::string& text) {
  std::vector<Section> sections(1);
  for (std::size_t begin = 0; begin < text.size(); begin = line_end(text, begin)) {
    const std::string line = text.substr(begin, text.find('\n', begin) - begin);
    if (line.find_first_of(" #") != 0 && line.find(':') != std::string::npos)
      sections.push_back({line.substr(0, line.find(':')), ""});
    sections.back().lines += line + '\n';
  }
  return sections;
}

std::string lines_at(const std::vector<Section>& sections, const std::string& key) {
  const auto found = std::ranges::find(sections, key, &Section::key);
  return found != sections.end() ? found->lines : "";
}

}  // namespace

NodeText text_of_node(const Revision& revision, const std::string& node) {
  const yaml::Value* whole = find_description(revision.whole, node);
  if (whole == nullptr) return {};
  if (const Node* found = revision.find_node(node); found != nullptr && found->type != nullptr && found->type->file) {
    const std::string& text = found->type->file->text;
    return {dedented(text, {0, text.size()}, 0)};
  }
  const std::string written = written_address(revision.graph(), node);
  const yaml::Value* own = find_description(revision.project.tree(), written);
  const bool is_own = own != nullptr && yaml::same_content(*own, *whole);
  if (std::optional<NodeText> lines = is_own ? own_lines(revision.project, written) : std::nullopt) return *lines;
  return {yaml::to_block_text(*whole), {}, is_own};
}

TextPlace set_node_text(Draft& draft, const std::string& node, const std::string& text) {
  const yaml::Value* type = draft.description(node).find("type");
  require_type(yaml::parse(indented_lines(text, 0, "\n")), type != nullptr ? type->text : "");
  // Where the text showed the node's comments, those that it now lacks were deleted.
  if (own_lines(draft.project(), draft.as_written(node))) draft.let_comments_go();
  return replace_node_text(draft, node, text);
}

TextPlace replace_node_text(Draft& draft, const std::string& node, const std::string& text) {
  draft.require_own(node);
  yaml::Value description = yaml::parse(indented_lines(text, 0, "\n"));
  std::string source = draft.project().source();
  TextPlace place;
  if (const yaml::Entry* entry = entry_with_lines(draft.project(), draft.as_written(node))) {
    const char* line_break = source.find("\r\n") == std::string::npos ? "\n" : "\r\n";
    const yaml::Span old = entry->value.span;
    const bool is_block = is_block_map(entry->value);
    const std::size_t indent = is_block ? column_of(source, old.begin) : column_of(source, entry->key_span.begin) + 2;
    const std::size_t end = is_block ? lines_below(source, *entry).end : line_end(source, old.end);
    // The key's own line stays, with a comment that followed the braces.
    std::string head = is_block ? source.substr(0, lines_below(source, *entry).begin)
                                : source.substr(0, source.find_last_not_of(" \r\n", old.begin - 1) + 1) +
                                      source.substr(old.end, end - old.end);
    if (!head.ends_with('\n')) head += line_break;
    place = {line_of(head, head.size()), static_cast<int>(indent)};
    source = head + indented_lines(text, indent, line_break) + source.substr(end);
  }
  draft.written(node) = std::move(description);
  draft.settle(source);
  return place;
}

std::string merged_by_key(const std::string& base, const std::string& typed, const std::string& changed) {
  const std::vector<Section> before = sections_of(base);
  const std::vector<Section> after = sections_of(changed);
  std::vector<Section> merged = sections_of(typed);
  for (Section& section : merged) {
    if (section.lines == lines_at(before, section.key)) section.lines = lines_at(after, section.key);
  }
  for (const Section& section : after) {
    if (lines_at(before, section.key).empty() && lines_at(merged, section.key).empty()) merged.push_back(section);
  }
  std::string text;
  for (const Section& section : merged) text += section.lines;
  return text;
}

}  // namespace ganglion::editing
