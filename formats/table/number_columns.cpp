#include "formats/table/number_columns.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/arrays/array_file.hpp"
#include "formats/arrays/npy.hpp"
#include "formats/arrays/zip.hpp"
#include "formats/table/json_lines.hpp"
#include "formats/table/profile.hpp"

namespace ganglion {
namespace {

using ColumnNames = std::vector<std::string>;

// For each name that is wanted and there, its place among the file's.
std::map<std::string, std::size_t> match_names(const ColumnNames& names, const ColumnNames& required,
                                               const ColumnNames& optional) {
  std::map<std::string, std::size_t> places;
  ColumnNames others;
  for (std::size_t place = 0; place < names.size(); ++place) {
    const std::string key = name_key(names[place]);
    const bool is_row_number = key.empty() || key == "index" || key == "id" || key.starts_with("unnamed");
    if (std::ranges::count(required, key) + std::ranges::count(optional, key) > 0) {
      if (!places.emplace(key, place).second) refuse("it has two columns named '{}'", key);
    } else if (!is_row_number) {
      others.push_back(names[place]);
    }
  }
  for (const std::string& name : required) {
    if (!places.contains(name)) refuse("it needs a column '{}', and has {}", name, printable(list_text(names)));
  }
  for (const std::string& name : optional) {
    if (!places.contains(name) && !others.empty()) {
      refuse("it has no column '{}', and its column {} means nothing here; rename that or remove it", name,
             printable(quoted_start(others.front())));
    }
  }
  return places;
}

std::vector<double> read_number_list(Reader& file, const std::string& name) {
  const NpyHeader header = read_npy_header(file);
  if (header.shape == Shape{0}) return {};
  const Samples values = read_npy_values(file, header);
  if (!values.labels.empty() || values.size() != static_cast<std::size_t>(values.rows()))
    refuse("the array '{}' must be a plain list of numbers", name);
  std::vector<double> list;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!std::isfinite(list.emplace_back(values.precise(row)))) refuse("index {}: '{}' is {}", row, name, list.back());
  }
  return list;
}

// A Table cannot be without rows.
NumberColumns from_header_alone(std::string_view line, const ColumnNames& required, const ColumnNames& optional) {
  ColumnNames names(1);
  for (const char letter : line) {
    if (std::string_view(",;\t|").find(letter) != std::string_view::npos) {
      names.emplace_back();
    } else if (letter != '"') {
      names.back() += letter;
    }
  }
  NumberColumns result;
  for (const auto& [name, place] : match_names(names, required, optional)) result.columns[name] = {};
  return result;
}

// A header that is one name short is shifted to the right, as R needs. Only numbers that count the rows show that to be
// right.
bool may_lack_a_name(const TableProfile& profile) {
  if (!profile.table().names()[0].empty() || profile.numbers(0) == 0) return false;
  const double first = profile.peek_number(0, 0) == 1 ? 1 : 0;
  for (std::size_t row = 0; row < profile.table().rows(); ++row) {
    if (profile.peek_number(row, 0) != first + static_cast<double>(row)) return true;
  }
  return false;
}

void read_labels(const Table& table, std::size_t column, const std::string& name, NumberColumns& result) {
  std::map<std::string_view, std::size_t> places;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto [entry, is_new] = places.try_emplace(table.cell(row, column), places.size());
    if (is_new) result.labels.emplace_back(entry->first);
    result.columns[name].push_back(static_cast<double>(entry->second));
  }
}

NumberColumns from_archive(const std::filesystem::path& path, const ColumnNames& required,
                           const ColumnNames& optional) {
  const ZipArchive archive(path);
  ColumnNames names;
  for (const std::string& name : archive.names()) {
    if (name.ends_with(".npy")) names.push_back(name.substr(0, name.size() - 4));
  }
  if (names.empty())
    refuse("it is a ZIP archive without NumPy arrays; unpack it, or if it is a spreadsheet, save that as CSV");
  NumberColumns result;
  for (const auto& [name, place] : match_names(names, required, optional)) {
    const std::unique_ptr<Reader> file = archive.open(names[place] + ".npy");
    const std::vector<double>& column = result.columns[name] = read_number_list(*file, name);
    if (column.size() != result.rows())
      refuse("the array '{}' has {}, and '{}' has {}", name, counted(std::ssize(column), "value"),
             result.columns.begin()->first, with_commas(static_cast<std::int64_t>(result.rows())));
  }
  return result;
}

}  // namespace

std::string NumberColumns::place(std::size_t row) const {
  return lines.empty() ? fmt::format("index {}", row) : fmt::format("line {}", lines[row]);
}

NumberColumns read_number_columns(const std::filesystem::path& path, const ColumnNames& required,
                                  const ColumnNames& optional, TableOptions options, const std::string& labelled) {
  std::string bytes = read_file(path);
  if (is_zip_file(bytes)) return from_archive(path, required, optional);
  if (is_array_file(bytes))
    refuse("one array has no names for its columns; save {} with numpy.savez", list_text(required));
  if (const std::string_view text = trimmed(bytes);
      !text.empty() && text.find_first_of("\r\n") == std::string::npos && !is_json_lines(text))
    return from_header_alone(text, required, optional);
  options.keeps_rows = true;
  const Table table(std::move(bytes), options);
  if (table.names().empty()) refuse("its first line must name the columns, as in '{}'", fmt::join(required, ","));
  options.use = TableUse::test;  // so errors offer none of a Dataset's keys
  TableProfile profile(table, options);
  NumberColumns result{.warnings = table.warnings()};
  if (may_lack_a_name(profile)) {
    result.warnings.emplace_back(
        "its first column has no name, so it is left out as an index; if the header lacks another column's name, add "
        "that, and else name this one 'index'");
  }
  for (const auto& [name, column] : match_names(table.names(), required, optional)) {
    if (name == labelled) {
      read_labels(table, column, name, result);
      continue;
    }
    for (std::size_t row = 0; row < table.rows(); ++row) {
      const std::optional<double> number = profile.number(row, column);
      if (!number) refuse("{}: the value is missing", table.place(row, column));
      result.columns[name].push_back(*number);
    }
  }
  profile.errors().throw_if_any();
  for (std::size_t row = 0; row < table.rows(); ++row) result.lines.push_back(table.line(row));
  return result;
}

}  // namespace ganglion
