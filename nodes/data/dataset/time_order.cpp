#include "nodes/data/dataset/time_order.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/samples/frame.hpp"
#include "formats/table/dates.hpp"
#include "formats/table/table.hpp"
#include "nodes/data/dataset/frames.hpp"

namespace ganglion::nodes {
namespace {

struct DatedRows {
  std::size_t rows;
  std::size_t columns;
  std::function<std::string(std::size_t, std::size_t)> cell;
  std::function<std::string(std::size_t, std::size_t)> place;

  // With the time of day, if the next column holds that.
  std::string date(std::size_t row, std::size_t column) const {
    const std::string text = cell(row, column);
    const std::string next = column + 1 < columns ? cell(row, column + 1) : "";
    return text.find(':') == std::string::npos && next.find(':') < 3 ? text + " " + next : text;
  }
};

// How a column's dates change from one row of a series to the next.
struct DateSteps {
  std::size_t column = 0;
  std::int64_t forward = 0;
  std::int64_t back = 0;
  std::int64_t still = 0;
  std::string first_back;
  std::string first_still;

  // A few steps the other way come from summer time, or from the start of the next series.
  bool runs_backwards(std::int64_t fewest) const { return back >= fewest && back > 9 * forward; }
};

DateSteps steps_in(const DatedRows& table, std::size_t column, DayOrder order, const Series* series, std::size_t own) {
  DateSteps steps{.column = column};
  std::optional<double> before;
  std::size_t row_before = 0;
  for (std::size_t index = 0; index < (series != nullptr ? series->rows[own].size() : table.rows); ++index) {
    const std::size_t row = series != nullptr ? series->rows[own][index] : index;
    const std::optional<double> time = seconds_of_date(table.date(row, column), order);
    if (!time) continue;
    if (before && *time > *before) ++steps.forward;
    if (before && *time == *before && steps.still++ == 0)
      steps.first_still = fmt::format("{}: {} comes again", table.place(row, column), table.date(row, column));
    if (before && *time < *before && steps.back++ == 0) {
      steps.first_back = fmt::format("{}: the series {}goes back from {} to {}", table.place(row, column),
                                     series != nullptr ? quoted_start(series->names[own]) + " " : "",
                                     table.date(row_before, column), table.date(row, column));
    }
    before = time;
    row_before = row;
  }
  return steps;
}

// Those of all series, or of one that is long enough to be judged by itself and runs backwards.
DateSteps steps_in(const DatedRows& table, std::size_t column, DayOrder order, const Series* series) {
  constexpr std::int64_t beyond_chance = 10;
  if (series == nullptr) return steps_in(table, column, order, series, 0);
  DateSteps all{.column = column};
  for (std::size_t index = 0; index < series->rows.size(); ++index) {
    DateSteps own = steps_in(table, column, order, series, index);
    if (own.runs_backwards(beyond_chance)) return own;
    all.forward += own.forward;
    all.back += own.back;
    all.still += own.still;
    if (all.first_back.empty()) all.first_back = own.first_back;
  }
  return all;
}

// Whether the day or the month comes first shows in which reading takes more cells, and then in which turns less.
DateSteps steps_in(const DatedRows& table, std::size_t column, const Series* series) {
  DateSteps by_day = steps_in(table, column, DayOrder::day_first, series);
  if (table.cell(0, column).find_first_not_of("0123456789") == 4) return by_day;
  return std::ranges::max(by_day, steps_in(table, column, DayOrder::month_first, series), {}, [](const DateSteps& it) {
    return std::tuple(it.forward + it.back + it.still, -std::min(it.forward, it.back), it.forward);
  });
}

// Judges by the first column of dates, since a later one may hold other times than the row's own.
void check_dates(const DatedRows& table, const Series* series, std::vector<std::string>& warnings) {
  std::vector<std::size_t> dated;
  for (std::size_t column = 0; column < table.columns && table.rows > 0; ++column) {
    const auto is_date = [&](std::size_t row) {
      return seconds_of_date(table.cell(row, column), DayOrder::day_first) ||
             seconds_of_date(table.cell(row, column), DayOrder::month_first);
    };
    if (is_date(0) || is_date(table.rows - 1)) dated.push_back(column);
  }
  if (dated.empty()) return;
  const DateSteps steps = steps_in(table, dated[0], series);
  const auto rises = [&](std::size_t column) {
    const DateSteps other = steps_in(table, column, series);
    return other.back == 0 && other.forward > 0;
  };
  if (steps.runs_backwards(2) && std::none_of(dated.begin() + 1, dated.end(), rises)) {
    refuse(
        "{}, and windows follow the order of the rows, so they would foretell the past; sort the rows with the oldest "
        "first, or remove this column if it is not their time",
        steps.first_back);
  }
  const char* several = "if the table holds several series, set 'series_column' to the column that tells them apart";
  if (steps.back > 0) {
    warnings.push_back(fmt::format("{}, and windows follow the order of the rows; sort them with the oldest first{}{}",
                                   steps.first_back, series != nullptr ? "" : ", or, ",
                                   series != nullptr ? "" : several));
  } else if (series == nullptr && steps.forward > 0 && steps.still >= steps.forward) {
    warnings.push_back(
        fmt::format("{}, and a window takes each row for the next time step; {}", steps.first_still, several));
  }
}

std::string date_text(double seconds) {
  constexpr double farthest = 2e11;  // within years of four digits
  if (!(std::abs(seconds) < farthest)) return "";
  const double whole = std::floor(seconds);
  const std::string text = fmt::format("{:%F %T}", fmt::gmtime(static_cast<std::time_t>(whole)));
  return seconds == whole ? text : fmt::format("{}.{:06}", text, static_cast<int>((seconds - whole) * 1e6));
}

}  // namespace

void check_time_order(const Table& table, const Series* series, std::vector<std::string>& warnings) {
  check_dates({table.rows(), table.columns(),
               [&](std::size_t row, std::size_t column) { return std::string(table.cell(row, column)); },
               [&](std::size_t row, std::size_t column) { return table.place(row, column); }},
              series, warnings);
}

void check_time_order(const Frame& frame, const Series* series, std::vector<std::string>& warnings) {
  // The rows' own times stand before the first column.
  const auto cell = [&](std::size_t row, std::size_t column) -> std::string {
    if (column == 0) return frame.times.empty() ? "" : date_text(frame.times[row]);
    const std::vector<std::string>& texts = frame.columns[column - 1].categories;
    const double index = frame_cell(frame, static_cast<std::int64_t>(row), column - 1);
    if (texts.empty() || std::isnan(index)) return {};
    return texts[static_cast<std::size_t>(index)];
  };
  const auto place = [&](std::size_t row, std::size_t column) {
    return fmt::format("row {}, {}", row + 1,
                       column == 0 ? "the index" : "column " + quoted_start(frame.columns[column - 1].name));
  };
  check_dates({static_cast<std::size_t>(frame.values.shape[0]), frame.columns.size() + 1, cell, place}, series,
              warnings);
}

}  // namespace ganglion::nodes
