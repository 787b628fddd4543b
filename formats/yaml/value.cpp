#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "formats/yaml/source.hpp"
#include "formats/yaml/yaml.hpp"

namespace ganglion::yaml {
namespace {

bool can_stand_plain(const std::string& text) {
  const auto is_safe = [](unsigned char c) {
    return c >= 0x80 || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           std::string_view("_./+-() ").find(static_cast<char>(c)) != std::string_view::npos;
  };
  const bool is_null = text == "null" || text == "Null" || text == "NULL";
  const bool is_marker = text == "-" || text.starts_with("- ") || text.starts_with("---") || text.starts_with("...");
  // At the start of a file, that could be taken for a byte order mark.
  if (text.starts_with("\uFEFF") || text.starts_with('\xFE') || text.starts_with('\xFF')) return false;
  return !text.empty() && std::ranges::all_of(text, is_safe) && text.front() != ' ' && text.back() != ' ' && !is_null &&
         !is_marker;
}

std::string scalar_text(const std::string& text) {
  if (can_stand_plain(text)) return text;
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n') quoted += '\\';
    const bool control = static_cast<unsigned char>(c) < 0x20 || c == 0x7F;
    quoted += c == '\n' ? "n" : control ? fmt::format("\\x{:02x}", static_cast<int>(c)) : std::string(1, c);
  }
  return quoted + '"';
}

std::string indented(std::string_view lines, std::size_t indent) {
  std::string text;
  for (std::size_t begin = 0; begin < lines.size(); begin = line_end(lines, begin)) {
    if (lines[begin] != '\n') text.append(indent, ' ');
    text += lines.substr(begin, line_end(lines, begin) - begin);
  }
  return text;
}

}  // namespace

std::size_t block_scalar_lines(std::string_view source, const Value& value) {
  const bool is_block = value.is_scalar() && source.substr(value.span.begin, 1).find_first_of("|>") == 0;
  return is_block ? line_end(source, value.span.begin) : std::string_view::npos;
}

std::optional<Literal> as_literal(const Value& value, std::size_t indent) {
  const std::string& text = value.text;
  const auto is_control = [](unsigned char c) { return (c < 0x20 && c != '\n') || c == 0x7F; };
  // Blanks at its start would be taken for indentation, and those at the end of a line are easily lost.
  if (!value.is_scalar() || text.find('\n') == std::string::npos || text.find_first_of(" \n") == 0 ||
      text.ends_with(' ') || text.ends_with("\n\n") || text.find(" \n") != std::string::npos ||
      std::ranges::any_of(text, is_control))
    return std::nullopt;
  return text.ends_with('\n') ? Literal{"|", indented(text, indent)} : Literal{"|-", indented(text + '\n', indent)};
}

Value Value::scalar(std::string text) {
  Value value;
  value.kind = Kind::scalar;
  value.text = std::move(text);
  return value;
}

Value Value::list(std::vector<Value> items) {
  Value value;
  value.kind = Kind::list;
  value.items = std::move(items);
  return value;
}

Value Value::map(bool flow) {
  Value value;
  value.kind = Kind::map;
  value.flow = flow;
  return value;
}

const Value* Value::find(std::string_view key) const {
  const auto entry = std::ranges::find(entries, key, &Entry::key);
  return entry == entries.end() ? nullptr : &entry->value;
}

Value* Value::find(std::string_view key) {
  const auto entry = std::ranges::find(entries, key, &Entry::key);
  return entry == entries.end() ? nullptr : &entry->value;
}

Value& Value::set(const std::string& key, Value value) {
  kind = Kind::map;
  if (Value* old = find(key)) return *old = std::move(value);
  return entries.emplace_back(Entry{key, std::move(value), 0, {}}).value;
}

void Value::erase(std::string_view key) {
  std::erase_if(entries, [&](const Entry& entry) { return entry.key == key; });
}

Value& Value::map_at(const std::string& key, bool as_flow) {
  Value* found = find(key);
  return found != nullptr && found->is_map() ? *found : set(key, map(as_flow));
}

bool same_content(const Value& a, const Value& b) {
  if (a.kind != b.kind || a.entries.size() != b.entries.size() || (a.is_scalar() && a.text != b.text)) return false;
  for (std::size_t i = 0; i < a.entries.size(); ++i) {
    const Entry& entry = a.entries[i];
    const Value* other = b.entries[i].key == entry.key ? &b.entries[i].value : b.find(entry.key);
    if (other == nullptr || !same_content(entry.value, *other)) return false;
  }
  return std::ranges::equal(a.items, b.items, same_content);
}

std::string to_flow_text(const Value& value) {
  if (value.is_null()) return value.text.empty() ? "null" : value.text;
  if (value.is_scalar()) return scalar_text(value.text);
  std::vector<std::string> parts;
  for (const Value& item : value.items) parts.push_back(to_flow_text(item));
  for (const Entry& entry : value.entries) parts.push_back(scalar_text(entry.key) + ": " + to_flow_text(entry.value));
  return value.is_list() ? fmt::format("[{}]", fmt::join(parts, ", ")) : fmt::format("{{{}}}", fmt::join(parts, ", "));
}

std::string to_block_text(const Value& map, std::size_t indent) {
  std::string text;
  for (const Entry& entry : map.entries) {
    if (!entry.lines.empty()) {
      text += indented(entry.lines, indent);
      continue;
    }
    const bool nested = !entry.value.entries.empty() && !entry.value.flow;
    text += std::string(indent, ' ') + scalar_text(entry.key) + ":";
    if (const std::optional<Literal> literal = as_literal(entry.value, indent + 2)) {
      text += " " + literal->header + "\n" + literal->lines;
    } else {
      text += nested ? "\n" + to_block_text(entry.value, indent + 2) : " " + to_flow_text(entry.value) + "\n";
    }
  }
  return text;
}

}  // namespace ganglion::yaml
