#include "formats/table/json_lines.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace ganglion {
namespace {

// Skips empty lines, and is empty at the end. `line` counts those that were taken.
std::string_view take_json_line(std::string_view& text, std::int64_t& line) {
  std::string_view content;
  while (content.empty() && !text.empty()) {
    const std::size_t end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
    content = trimmed(text.substr(0, end));
    text.remove_prefix(std::min(text.size(), end + (text.substr(end, 2) == "\r\n" ? 2 : 1)));
    ++line;
  }
  return content;
}

// Python writes NaN and Infinity bare, though JSON has neither. In quotes they become the cells that a CSV would have.
std::string with_python_numbers_quoted(std::string_view line) {
  std::string result;
  for (bool is_in_text = false; !line.empty();) {
    std::size_t count = is_in_text && line[0] == '\\' ? 2 : 1;
    if (line[0] == '"') is_in_text = !is_in_text;
    const char* quote = "";
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (is_in_text || !line.starts_with(word)) continue;
      count = word.size();
      quote = "\"";
    }
    result.append(quote).append(line.substr(0, count)).append(quote);
    line.remove_prefix(std::min(count, line.size()));
  }
  return result;
}

// The values of one line by their names. Numbers stay as they are written.
class JsonCells : public nlohmann::json::json_sax_t {
 public:
  JsonCells(std::string_view text, std::int64_t line) : line_(line) {
    if (!text.starts_with('{')) refuse("line {} is no JSON object, and JSON Lines holds nothing else", line);
    const bool is_plain = text.find("NaN") == std::string_view::npos && text.find("Infinity") == std::string_view::npos;
    const std::string quoted = is_plain ? "" : with_python_numbers_quoted(text);
    nlohmann::json::sax_parse(is_plain ? text : std::string_view(quoted), this);
  }

  std::vector<std::pair<std::string, std::string>> cells;
  std::vector<std::string> containers;  // the names of lists and inner objects

  bool null() override { return add(""); }
  bool boolean(bool value) override { return add(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(std::to_string(value)); }
  bool string(string_t& text) override { return add(std::string(trimmed(text))); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return enter(false); }
  bool start_array(std::size_t /*size*/) override { return enter(true); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  // The parser has put the locale's decimal mark into the text.
  bool number_float(number_float_t /*value*/, const string_t& text) override {
    std::string cell = text;
    std::ranges::replace(cell, ',', '.');
    return add(std::move(cell));
  }

  bool key(string_t& text) override {
    key_ = trimmed(text);
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& token,
                   const nlohmann::json::exception& /*error*/) override {
    refuse("line {} is not one whole JSON object; it goes wrong at {}", line_, quoted_start(token));
  }

 private:
  struct Level {
    std::string name;
    bool is_list;
    std::size_t count = 0;
  };

  std::string next_name() {
    constexpr std::size_t longest_prefix = 1000;  // each value within repeats it
    Level& level = levels_.back();
    if (level.name.size() > longest_prefix) refuse("line {} nests too deeply, at {}", line_, quoted_start(level.name));
    if (level.is_list) return fmt::format("{}[{}]", level.name, level.count++);
    return levels_.size() == 1 ? key_ : level.name + "." + key_;
  }

  bool add(std::string cell) {
    if (cells.size() == limits::table_columns)
      refuse("line {} has more than {} columns", line_, with_commas(limits::table_columns));
    cells.emplace_back(next_name(), std::move(cell));
    return true;
  }

  bool enter(bool is_list) {
    levels_.push_back({levels_.empty() ? "" : containers.emplace_back(next_name()), is_list});
    return true;
  }

  bool leave() {
    levels_.pop_back();
    return true;
  }

  std::int64_t line_;
  std::string key_;
  std::vector<Level> levels_;
};

}  // namespace

bool is_json_lines(std::string_view text) {
  std::int64_t line = 0;
  std::string_view first = take_json_line(text, line);
  // These are refused later. As a CSV's title they would let the objects pass for cells.
  while (first.starts_with('#') || first.starts_with("//") || first.starts_with("```"))
    first = take_json_line(text, line);
  return first.starts_with('{') && first.ends_with('}') &&
         (trimmed(first.substr(1)).starts_with('"') || trimmed(first.substr(1)) == "}");
}

JsonColumns::JsonColumns(std::string_view text) {
  std::unordered_map<std::string, bool> is_filled;
  std::unordered_set<std::string> containers;
  std::size_t rows = 0;
  std::int64_t line = 0;
  for (std::string_view content; !(content = take_json_line(text, line)).empty(); ++rows) {
    const JsonCells found(content, line);
    containers.insert(found.containers.begin(), found.containers.end());
    for (const auto& [name, cell] : found.cells) {
      const auto [entry, is_new] = is_filled.try_emplace(name, false);
      if (is_new) names_.push_back(name);
      entry->second = entry->second || !cell.empty();
    }
    if (names_.size() > limits::table_columns) refuse("it has more than {} keys", with_commas(limits::table_columns));
  }
  // A null in the place of a list stands for all of its values.
  std::erase_if(names_, [&](const std::string& name) { return containers.contains(name) && !is_filled.at(name); });
  if (names_.empty()) refuse("its objects hold no values");
  limits::require_memory(rows * names_.size() * 2 * sizeof(float), "a cell for each of its keys in each line");
  for (const std::string& name : names_) places_.emplace(name, places_.size());
  may_be_one_document_ = rows == 1 && !containers.empty();
}

bool JsonColumns::next(std::string_view& text, std::int64_t& line, Record& record) const {
  const std::string_view content = take_json_line(text, line);
  if (content.empty()) return false;
  record.line = line - 1;
  record.next_line = line;
  record.cells.assign(names_.size(), "");
  std::vector<bool> is_given(names_.size());
  JsonCells found(content, record.line);
  for (auto& [name, cell] : found.cells) {
    const auto place = places_.find(name);
    if (place == places_.end() && cell.empty()) continue;
    if (place == places_.end())
      refuse("line {} has the key {}, which the first lines lack", record.line, quoted_start(name));
    if (is_given[place->second]) refuse("line {} has the key {} twice", record.line, quoted_start(name));
    is_given[place->second] = true;
    record.cells[place->second] = std::move(cell);
  }
  return true;
}

}  // namespace ganglion
