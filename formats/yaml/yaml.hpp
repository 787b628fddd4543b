// A checked YAML tree that remembers where each value was written. Scalars stay text: their reader knows their type.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace ganglion::yaml {

// Bytes of the source text. An empty span means that the value was not written there.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct Entry;

struct Value {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string text;  // of a scalar, or the spelling of a null
  std::vector<Value> items;
  std::vector<Entry> entries;

  bool flow = false;      // in brackets or braces
  bool borrowed = false;  // its span holds an alias
  int line = 0;           // from 1; 0 if it comes from no file
  Span span;

  // For place_in_file. A scalar starts in this column, from 1, and this far below `line`. The column is 0 if unknown.
  int text_column = 0;
  int lines_below = 0;
  std::string spelling;  // as the file has it, if that differs from `text`

  static Value scalar(std::string text);
  static Value list(std::vector<Value> items);
  static Value map(bool flow = false);

  bool is_null() const { return kind == Kind::null; }
  bool is_scalar() const { return kind == Kind::scalar; }
  bool is_list() const { return kind == Kind::list; }
  bool is_map() const { return kind == Kind::map; }

  const Value* find(std::string_view key) const;
  Value* find(std::string_view key);

  // Keeps the key's place if it has one. A null becomes a map.
  Value& set(const std::string& key, Value value);
  void erase(std::string_view key);

  // Makes it a map if it is none.
  Value& map_at(const std::string& key, bool as_flow);
};

struct Entry {
  std::string key;
  Value value;
  int line = 0;
  Span key_span;
  std::string lines;  // of an entry that has moved: how it was written, from `lines_of`
};

// Compares content, not style, place or the order of keys.
bool same_content(const Value& a, const Value& b);

// Throws a LineError.
Value parse(const std::string& text);

// On one line.
std::string to_flow_text(const Value& value);

// As a document, with each line indented by `indent`.
std::string to_block_text(const Value& map, std::size_t indent = 0);

// An entry of a block map in `source`, with its comments and without its indentation. Empty if it cannot stand alone.
std::string lines_of(const std::string& source, const Entry& entry);

std::string with_key_renamed(const std::string& source, const Entry& entry, const std::string& key);

struct Comment {
  std::size_t position;
  std::string text;  // from its '#'
};

std::vector<Comment> comments_of(const std::string& source);

// `after`, with each comment of `before` that it lacks on a line of its own, near where it stood.
std::string with_comments_of(const std::string& before, std::string after);

// `source` changed as little as it takes to hold `wanted`, so that comments, order and layout stay.
std::string rewrite(const std::string& source, const Value& wanted);

}  // namespace ganglion::yaml
