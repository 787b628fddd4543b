#include "formats/table/table_stream.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/table/feature_choice.hpp"
#include "formats/table/json_lines.hpp"
#include "formats/table/separator.hpp"

namespace ganglion {
namespace {

template <class Action>
auto with_file_name(const std::filesystem::path& path, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    refuse("{}: {}", path.string(), error.what());
  }
}

// A log may hold nan and inf, and a target that is not known is NaN.
std::optional<double> not_finite(const std::string& cell) {
  const std::optional<double> number =
      cell.find_first_of("nN") == std::string::npos ? std::nullopt : parse_number(cell);
  return number && !std::isfinite(*number) ? number : std::nullopt;
}

bool is_comment_or_empty(std::string_view line) { return trimmed(line).empty() || trimmed(line).starts_with('#'); }

// A pipe's next line may be long in coming, or wait for an answer to this one. So its start ends with the first row of
// numbers. Only where that may be a header, or no row looks right, does it take a few more.
bool ends_with_a_row(const std::deque<std::string>& lines, std::size_t width, const TableOptions& options) {
  constexpr int most_odd_lines = 10;
  int rows = 0;
  int odd_lines = 0;
  for (const std::string& line : lines) {
    if (is_json_lines(line)) return true;
    const Split split = sniff_separator(line, options);
    if (split.records.empty() || is_comment_or_empty(line)) continue;
    std::size_t numbers = 0;
    bool has_words = false;
    for (const std::string& cell : split.records[0].cells) {
      numbers += holds_number(cell) || not_finite(cell) ? 1 : 0;
      has_words = has_words || (kind_of(cell) == CellKind::word && !not_finite(cell));
    }
    if (numbers < width || has_words) {
      if (numbers > 0 && ++odd_lines == most_odd_lines) return true;
    } else if (++rows == 3 ||
               (rows == 1 && (numbers == 1 || options.header || !numbers_the_columns(split.records[0])))) {
      return true;
    }
  }
  return false;
}

}  // namespace

void TableStream::Range::add(double number) {
  if (!std::isfinite(static_cast<float>(number))) return;
  least = std::min(least, number);
  most = std::max(most, number);
  worst_rounding = std::max(worst_rounding, std::abs(number - static_cast<float>(number)));
}

bool TableStream::Range::loses_precision() const {
  constexpr double harmless_share = 1e-3;  // of the span, as for a Dataset
  return most > least && worst_rounding > harmless_share * (most - least);
}

std::string TableStream::Range::describe_rounding() const {
  return fmt::format(
      "it spans only {:.3g}, and fp32 rounds its numbers by up to {:.3g}; subtract {} from them to keep them apart",
      most - least, worst_rounding, least);
}

TableStream::Format::Format(std::string_view text, const TableOptions& options)
    : layout(find_layout(text, options)),
      table(text, layout),
      profile(table, options),
      columns(table.columns()),
      ranges(table.columns()) {
  std::iota(columns.begin(), columns.end(), 0);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (const std::size_t column : columns) ranges[column].add(profile.peek_number(row, column).value_or(NAN));
  }
}

TableStream::TableStream(const std::filesystem::path& path, std::size_t width, TableOptions options)
    : path_(path),
      width_(width),
      options_(std::move(options)),
      lines_(with_file_name(path, [&] { return LineReader(path); })) {
  options_.use = TableUse::stream;
}

std::string TableStream::read_start() {
  constexpr std::size_t enough_lines = 200;
  constexpr std::size_t enough_bytes = 1'000'000;
  std::size_t lines = 0;
  std::size_t bytes = 0;
  bool ends_at_first_row = false;
  while (!ends_at_first_row && lines < (bytes < enough_bytes ? enough_lines : 3)) {
    std::optional<std::string> line = lines_.next();
    if (!line) break;
    if (is_comment_or_empty(start_.emplace_back(std::move(*line)))) continue;
    ++lines;
    bytes += start_.back().size();
    ends_at_first_row = lines_.is_pipe() && ends_with_a_row(start_, width_, options_);
  }
  std::string text;
  for (const std::string& line : start_) text += line + '\n';
  // That row stands in for those to come, or the lines above it would outnumber them.
  for (std::size_t copy = 1; ends_at_first_row && copy < start_.size(); ++copy) text += start_.back() + '\n';
  return text;
}

void TableStream::choose_columns(Format& format) const {
  const auto leave_out = [&](auto is_unwanted) {
    std::ranges::copy_if(format.columns, std::back_inserter(format.left_out), is_unwanted);
    std::erase_if(format.columns, is_unwanted);
  };
  const std::vector<std::string>& names = format.table.names();
  leave_out([&](std::size_t column) { return holds_dates(format.profile, column); });
  if (format.columns.size() > width_)
    leave_out([&](std::size_t column) { return is_index_or_padding(format.profile, column); });
  if (format.columns.size() > width_ && !names.empty())
    leave_out([&](std::size_t column) { return is_named_as_identifier(names[column]); });
  if (format.columns.size() == width_) return;
  refuse("its rows have {}{}, and 'shape' takes {}{}", counted(std::ssize(format.columns), "value"),
         format.left_out.empty() ? "" : " besides dates and identifiers", width_,
         format.columns.size() == 2 && width_ == 1 && format.table.separator() == ','
             ? "; for one number with a decimal comma, set 'decimal' to comma"
             : "");
}

// Beyond 2^24 floats skip whole numbers. Smaller numbers only get a warning, since a pipe's first rows may well lie
// close together.
void TableStream::require_precision(const Format& format, std::size_t column) {
  const Range& range = format.ranges[column];
  if (std::max(-range.least, range.most) > 0x1p24 && range.loses_precision())
    refuse("{}: {}", format.table.place(column), range.describe_rounding());
}

TableStream::Format* TableStream::format() {
  if (format_) return format_.get();
  auto format = std::make_unique<Format>(read_start(), options_);
  if (format->table.rows() == 0) return nullptr;
  choose_columns(*format);
  for (const std::size_t column : format->columns) require_precision(*format, column);
  format_ = std::move(format);
  return format_.get();
}

std::vector<std::string> TableStream::warnings() {
  const Format* found = with_file_name(path_, [&] { return format(); });
  if (found == nullptr) return {};
  std::vector<std::string> warnings = found->table.warnings();
  for (const std::size_t column : found->columns) {
    const Range& range = found->ranges[column];
    if (range.loses_precision()) warnings.push_back(found->table.place(column) + ": " + range.describe_rounding());
  }
  for (std::string& warning : warnings) warning = path_.string() + ": " + warning;
  return warnings;
}

void TableStream::convert(Format& format, std::span<float> row) const {
  format.layout.require_fit(record_);
  for (const std::size_t column : format.left_out) {
    if (is_summary(record_.cells[column])) refuse("line {}: the row is a total, not a sample; delete it", line_);
  }
  CellErrors& errors = format.profile.errors();
  for (std::size_t index = 0; index < row.size(); ++index) {
    const std::size_t column = format.columns[index];
    const std::string& cell = record_.cells[column];
    std::optional<double> number = not_finite(cell);
    if (!number) number = format.profile.number_in(cell, line_, column);
    if (!number) errors.add("missing", line_, column, [] { return "the value is missing; fill it in"; });
    row[index] = static_cast<float>(number.value_or(0));
    format.ranges[column].add(number.value_or(NAN));
  }
  errors.throw_if_any();
  for (const std::size_t column : format.columns) require_precision(format, column);
}

bool TableStream::read(std::span<float> row) {
  return with_file_name(path_, [&] {
    for (Format* known = format(); known != nullptr;) {
      const std::optional<std::string> line = start_.empty() ? lines_.next() : std::move(start_.front());
      if (!line) break;
      if (!start_.empty()) start_.pop_front();
      // A quoted name in the header may go on over several lines.
      if (++line_ < known->layout.first_line) continue;
      if (!known->layout.reader(*line, line_).next(record_) || known->layout.skips(record_)) continue;
      convert(*known, row);
      return true;
    }
    return false;
  });
}

}  // namespace ganglion
