// The later half of the first records shows which columns hold numbers. The first record with numbers in those is a
// row, and the nearest one above it with text there is the header. Headers of numbers and tables of words give weaker
// signs, and where those settle nothing, the user is asked to set `header`.
#include "formats/table/layout.hpp"

#include <set>
#include <span>
#include <unordered_set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/file_kind.hpp"
#include "formats/table/json_lines.hpp"
#include "formats/table/row_names.hpp"
#include "formats/table/separator.hpp"

namespace ganglion {
namespace {

bool holds_a_row(const Record& record) {
  return record.cells.size() > 1 &&
         std::all_of(record.cells.begin() + 1, record.cells.end(),
                     [](const std::string& cell) { return !cell.empty(); }) &&
         std::ranges::any_of(record.cells, holds_number);
}

class HeaderFinder {
 public:
  HeaderFinder(const Split& split, const TableOptions& options)
      : records_(split.records),
        options_(options),
        separator_(split.separator),
        may_be_one_column_(!options.separator && may_be_one_column(split)) {
    for (const Record& record : records_) {
      if (record.cells.size() == split.modal_width) width_ = std::max(width_, record.extent());
    }
    for (const std::string& name : options.names) expected_keys_.insert(name_key(name));
    std::vector<int> votes(width_);
    has_dates_.resize(width_);
    for (const Record& record : std::span(records_).subspan(records_.size() / 2)) {
      for (std::size_t column = 0; column < width_ && record.cells.size() == split.modal_width; ++column) {
        const CellKind kind = kind_of(record.cells[column]);
        votes[column] += is_number(kind) || kind == CellKind::date ? 1 : kind == CellKind::missing ? 0 : -1;
        if (kind == CellKind::date) has_dates_[column] = true;
        has_fractions_ = has_fractions_ || (is_number(kind) && kind != CellKind::number);
      }
    }
    for (std::size_t column = 0; column < width_; ++column) {
      if (votes[column] > 0) numeric_.push_back(column);
    }
  }

  TableLayout find() {
    TableLayout layout{separator_, width_, {}, 0, {}};
    const auto row = std::ranges::find_if(records_, [&](const Record& record) { return is_row(record); });
    const auto first_full = std::ranges::find_if(records_, [&](const Record& record) { return is_full(record); });
    const Record* header = options_.header == false ? nullptr : find_header(row, layout.warnings);
    if (header == nullptr && options_.header == true && first_full != records_.end()) header = &*first_full;
    if (header == nullptr) {
      const auto first = std::min(row, first_full);
      layout.first_line = first == records_.end() ? 1 : first->line;
      if (first != records_.begin() && first != records_.end()) check_title(first[-1], layout.warnings);
      return layout;
    }
    layout.first_line = header->next_line;
    layout.names = header->cells;
    // NumPy writes its header as a comment, and R has no name above its row names.
    if (std::string& name = layout.names[0]; name.starts_with('#') && name.size() > 1)
      name = std::string(trimmed(name.substr(1)));
    if (layout.names.size() + 1 == width_) layout.names.emplace(layout.names.begin());
    layout.names.resize(width_);
    if (first_full != records_.end() && first_full->line < header->line && !has_names(*header))
      layout.warnings.push_back(
          fmt::format("line {} is taken as the header, and what is above it as a title", header->line));
    return layout;
  }

 private:
  using RecordIterator = std::vector<Record>::const_iterator;

  // How many of its cells in numeric columns hold numbers, and how many text.
  std::pair<int, int> count_numbers_and_texts(const Record& record, std::size_t shift = 0) const {
    std::pair<int, int> counts;
    for (const std::size_t column : numeric_) {
      if (column < shift || column - shift >= record.cells.size()) continue;
      const CellKind kind = kind_of(record.cells[column - shift]);
      // A date above numbers names them.
      const bool is_value = is_number(kind) || (kind == CellKind::date && has_dates_[column]);
      if (kind != CellKind::missing) ++(is_value ? counts.first : counts.second);
    }
    return counts;
  }

  bool is_row(const Record& record) const {
    const auto [numbers, texts] = count_numbers_and_texts(record);
    return numbers > texts && (2 * record.extent() > width_ || record.cells.size() >= width_);
  }

  bool is_full(const Record& record) const {
    const std::size_t filled = record.cells.size() - std::ranges::count(record.cells, "");
    return record.extent() == width_ ||
           (record.extent() < width_ && record.cells.size() >= width_ && 2 * filled > width_);
  }

  bool lacks_first_name(const Record& record) const {
    return width_ > 2 && record.cells.size() + 1 == width_ && record.extent() + 1 == width_;
  }

  bool has_names(const Record& record) const {
    if (options_.names.empty() || (!is_full(record) && !lacks_first_name(record))) return false;
    std::unordered_set<std::string> found;
    for (const std::string& cell : record.cells) {
      if (std::string key = name_key(cell); expected_keys_.contains(key)) found.insert(std::move(key));
    }
    return found.size() == expected_keys_.size();
  }

  // How many numbers it has, if they are whole and rise evenly, as years and pandas' own names do.
  static int steps_evenly(const Record& record) {
    std::vector<double> numbers;
    for (const std::string& cell : record.cells) {
      if (!holds_number(cell)) continue;
      if (cell.size() > 9 || cell.find_first_not_of("0123456789") != std::string::npos) return 0;
      numbers.push_back(parse_number(cell).value_or(0));
      const std::size_t count = numbers.size();
      if (count > 1 && (numbers[1] <= numbers[0] || numbers[count - 1] - numbers[count - 2] != numbers[1] - numbers[0]))
        return 0;
    }
    return static_cast<int>(numbers.size());
  }

  // Of its cells in columns of categories, how many come again below, and how many never do.
  std::pair<int, int> recurrences(RecordIterator record) const {
    std::pair<int, int> counts;
    for (std::size_t column = 0; column < std::min(width_, record->cells.size()); ++column) {
      if (std::ranges::binary_search(numeric_, column)) continue;
      std::set<std::string> below;
      for (auto other = record + 1; other != records_.end(); ++other) {
        if (column < other->cells.size() && other->cells != record->cells) below.insert(folded(other->cells[column]));
      }
      const bool is_repeated = width_ == 1 && std::any_of(record + 1, records_.end(), [&](const Record& other) {
                                 return other.cells == record->cells;
                               });
      if (is_repeated || below.contains(folded(record->cells[column]))) {
        ++counts.first;
      } else if (3 * std::ssize(below) <= records_.end() - record) {
        ++counts.second;
      }
    }
    return counts;
  }

  const Record* find_header_of_words() const {
    const auto first = std::ranges::find_if(records_, [&](const Record& record) { return is_full(record); });
    if (first == records_.end()) return nullptr;
    if (records_.size() == 1) {
      if (options_.header || options_.follows_training) return nullptr;
      if (options_.use == TableUse::stream) return &*first;
      refuse("it has no rows, only a line of words; 'header: false' makes that a row");
    }
    const auto is_expected = [&](const std::string& cell) { return expected_keys_.contains(name_key(cell)); };
    if (options_.follows_training && std::ranges::none_of(first->cells, is_expected)) return nullptr;
    return 2 * recurrences(first).first >= static_cast<int>(width_) ? nullptr : &*first;
  }

  // The first column goes on from 0 in equal steps.
  bool starts_a_count(RecordIterator row) const {
    const auto value = [&](int below) { return parse_number(row[below].cells[0]).value_or(0); };
    return records_.end() - row > 2 && value(1) != 0 && value(2) == 2 * value(1);
  }

  // Of a line 0,1,2. Throws an InputError if the rows below do not tell.
  bool are_column_numbers_a_header(RecordIterator row) const {
    if (options_.had_numbered_names) return true;
    if (row + 1 == records_.end()) return false;
    bool has_whole_with_point = false;  // such as 2.0, so that a row would start with 0.0
    bool has_bare_whole = false;
    bool has_only_bits = true;
    for (const Record& record : std::span(row + 1, records_.end())) {
      for (const std::string& cell : record.cells) {
        has_whole_with_point = has_whole_with_point || cell.ends_with(".0") || cell.ends_with(",0");
        has_bare_whole = has_bare_whole || kind_of(cell) == CellKind::number;
        has_only_bits = has_only_bits && (cell == "0" || cell == "1" || !holds_number(cell));
      }
    }
    if (!has_bare_whole && (has_whole_with_point || (has_fractions_ && width_ >= 3))) return true;
    // A wrong guess about targets shows in their count.
    if (starts_a_count(row) || (width_ == 2 && has_only_bits) || (width_ == 1 && has_bare_whole) ||
        options_.use == TableUse::targets)
      return false;
    refuse("line {} may be a row, or the column numbers that pandas writes as a header; set 'header' to false or true",
           row->line);
  }

  // Numbers as names are a guess, and so get a warning either way.
  const Record* find_header_of_numbers(RecordIterator row, std::vector<std::string>& warnings) const {
    if (numbers_the_columns(*row) && (separator_ != ' ' || options_.had_numbered_names))
      return are_column_numbers_a_header(row) ? &*row : nullptr;
    const bool is_odd_one =
        row + 1 != records_.end() &&
        std::none_of(row + 1, records_.end(), [&](const Record& other) { return steps_evenly(other) > 1; });
    const int steps = is_odd_one ? steps_evenly(*row) : 0;
    const auto first = std::ranges::find_if(row->cells, holds_number);
    const double start = first == row->cells.end() ? -1 : parse_number(*first).value_or(-1);
    const bool has_odd_word = recurrences(row).second > 0;
    const bool has_years = steps >= 2 && start >= 1800 && start <= 2200;
    if (has_years || (steps >= 3 && has_fractions_) || (steps >= 2 && has_odd_word) ||
        (steps >= 1 && start == 0 && row->cells[0].empty())) {
      warnings.push_back(fmt::format("line {} is taken as a header; 'header: false' makes it a row", row->line));
      return &*row;
    }
    if (steps >= 5 && !options_.follows_training)
      refuse("line {} rises evenly, unlike the rows below, so it may be a header; set 'header' to true or false",
             row->line);
    if (has_odd_word ||
        (start == 0 && (steps >= 3 || (steps >= 1 && has_fractions_ && steps == static_cast<int>(width_)))))
      warnings.push_back(
          fmt::format("line {} is taken as a row, though it may be a header; 'header' says which", row->line));
    return nullptr;
  }

  // Of the first line. Above two columns it looks just like a title, so only the rows can tell.
  bool names_all_but_row_names(std::vector<std::string>& warnings) const {
    const Record& first = records_.front();
    if (first.cells.size() + 1 != width_ || first.cells[0].starts_with('#')) return false;
    const std::span rows = std::span(records_).subspan(1);
    if (first.quoted_cells == first.cells.size() && start_with_quoted_names(rows)) return true;
    if (width_ > 2 || !start_with_their_numbers(rows)) return false;
    if (!options_.header) {
      warnings.push_back(fmt::format(
          "line {} is taken as a title, though it may name the column beside the row numbers; 'header' says which",
          first.line));
    }
    return options_.header == true;
  }

  const Record* find_header(RecordIterator row, std::vector<std::string>& warnings) const {
    for (const Record& record : records_) {
      if (has_names(record)) return &record;
    }
    if (numeric_.empty()) return find_header_of_words();
    if (row == records_.begin() + 1 && names_all_but_row_names(warnings)) return &records_.front();
    for (auto above = row; above != records_.begin();) {
      --above;
      const auto [numbers, texts] = count_numbers_and_texts(*above, lacks_first_name(*above) ? 1 : 0);
      if (texts <= numbers || (!is_full(*above) && !lacks_first_name(*above)) ||
          (is_full(*above) && recurrences(above).first > 0 && !options_.header))
        continue;
      if (numbers > 0 && !options_.header)
        warnings.push_back(fmt::format("line {} is taken as a header, though it holds numbers", above->line));
      return &*above;
    }
    return row == records_.end() || options_.header ? nullptr : find_header_of_numbers(row, warnings);
  }

  void check_title(const Record& title, std::vector<std::string>& warnings) const {
    if (may_be_one_column_ && title.cells.size() == 1 && !title.cells[0].starts_with('#')) {
      refuse(
          "line {} may be a title above two columns, or the name of one whose numbers have commas or spaces in them; "
          "set 'separator', for one column to semicolon",
          title.line);
    }
    if (!title.cells[0].starts_with('#') && title.extent() > 1)
      warnings.push_back(fmt::format("line {} has {} cells and the rows have {}, so it is taken as a title", title.line,
                                     title.extent(), width_));
  }

  const std::vector<Record>& records_;
  const TableOptions& options_;
  char separator_;
  bool may_be_one_column_;
  std::unordered_set<std::string> expected_keys_;
  std::size_t width_ = 0;
  std::vector<std::size_t> numeric_;
  std::vector<bool> has_dates_;
  bool has_fractions_ = false;
};

}  // namespace

bool TableLayout::skips(const Record& record) const {
  if (json) return false;
  if (record.line < first_line) return true;
  if (!fits(record)) return record.cells[0].starts_with('#');
  return (record.cells[0].starts_with("# ") && (width == 1 || !holds_a_row(record))) ||
         (!names.empty() && std::equal(names.begin(), names.end(), record.cells.begin()) &&
          !std::ranges::all_of(names, holds_number));
}

void TableLayout::require_fit(const Record& record) const {
  if (fits(record)) return;
  const std::size_t count = record.cells.size() < width ? record.cells.size() : record.extent();
  refuse("line {}, column {}: the row has {}, and the others have {}", record.line, std::min(count, width) + 1,
         counted(static_cast<std::int64_t>(count), "cell"), width);
}

bool numbers_the_columns(const Record& record) {
  int next = 0;
  return std::ranges::all_of(std::span(record.cells).first(record.extent()),
                             [&](const std::string& cell) { return cell == std::to_string(next++); });
}

TableLayout find_layout(std::string_view text, const TableOptions& options) {
  if (is_json_lines(text)) {
    const auto json = std::make_shared<const JsonColumns>(text);
    if (json->may_be_one_document() && (options.use == TableUse::training || options.use == TableUse::targets))
      refuse("it is JSON on a single line; save each record on a line of its own, as pandas does with lines=True");
    return {',', json->names().size(), json->names(), 1, {}, json};
  }
  refuse_markup(text);
  const Split split = sniff_separator(text, options);
  return HeaderFinder(split, options).find();
}

}  // namespace ganglion
