#include "nodes/data/dataset/series.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/samples/frame.hpp"
#include "formats/table/profile.hpp"

namespace ganglion::nodes {
namespace {

template <class KeyOfRow, class NameOfKey>
Series group_rows(std::int64_t rows, KeyOfRow key_of, NameOfKey name_of_key) {
  Series series;
  std::unordered_map<decltype(key_of(0)), std::size_t> indices;
  for (std::int64_t row = 0; row < rows; ++row) {
    const auto [entry, is_new] = indices.try_emplace(key_of(row), series.names.size());
    if (is_new) {
      series.names.push_back(name_of_key(entry->first));
      series.rows.emplace_back();
    }
    series.rows[entry->second].push_back(row);
  }
  return series;
}

// The day in a cell such as 2024-01-05, whose text sorts as its time does. Empty for any other cell.
std::string_view sortable_day(std::string_view cell) {
  constexpr std::string_view form = "0000-00-00";
  const auto fits = [](char own, char wanted) { return wanted == '0' ? own >= '0' && own <= '9' : own == wanted; };
  const std::string_view day = cell.substr(0, form.size());
  return std::ranges::equal(day, form, fits) ? day : "";
}

// Judges by the first column of dates, since a later one may hold other times than the row's own.
void warn_of_disorder(const Table& table, const Series& series, std::vector<std::string>& warnings) {
  std::size_t column = 0;
  while (column < table.columns() && sortable_day(table.cell(0, column)).empty()) ++column;
  for (std::size_t index = 0; column < table.columns() && index < series.rows.size(); ++index) {
    std::string_view latest;
    for (const std::int64_t row : series.rows[index]) {
      const std::string_view day = sortable_day(table.cell(row, column));
      if (!day.empty() && day < latest) {
        return warnings.push_back(
            fmt::format("{}: the series {} goes back from {} to {}, and windows follow the order of the rows",
                        table.place(row, column), quoted_start(series.names[index]), latest, day));
      }
      latest = std::max(latest, day);
    }
  }
}

}  // namespace

Series series_in_table(const TableProfile& profile, std::size_t column, std::vector<std::string>& warnings) {
  const Table& table = profile.table();
  const Categories known = Categories::sorted(profile.spellings(column, table.rows()));
  if (!known.ambiguous_names().empty()) {
    warnings.push_back(fmt::format("{}: {} differ only in case, and are taken as different series", table.place(column),
                                   known.ambiguous_names()));
  }
  if (const std::string warning = known.find_look_alikes(); !warning.empty())
    warnings.push_back(table.place(column) + ": " + warning);
  const auto index_at = [&](std::int64_t row) {
    const std::optional<int> index = known.find(table.cell(row, column));
    if (!index) refuse("{}: the name of the series is missing; fill it in", table.place(row, column));
    return *index;
  };
  Series series =
      group_rows(static_cast<std::int64_t>(table.rows()), index_at, [&](int index) { return known.names()[index]; });
  warn_of_disorder(table, series, warnings);
  return series;
}

Series series_in_frame(const Frame& frame, std::size_t column) {
  const SharedArray& values = frame.values;
  const FeatureColumn& own = frame.columns[column];
  const auto value_at = [&](std::int64_t row) {
    const std::size_t index = row * frame.columns.size() + column;
    const double value = values.type == ElementType::f64 ? reinterpret_cast<const double*>(values.bytes.data())[index]
                                                         : values.at(index);
    if (std::isnan(value))
      refuse("row {}, column {}: the name of the series is missing; fill it in", row + 1, quoted_start(own.name));
    if (std::abs(value) >= 0x1p53) {
      refuse("row {}, column {}: numbers as large as {} are rounded, so two series may get the same; make them texts",
             row + 1, quoted_start(own.name), value);
    }
    return value;
  };
  return group_rows(values.shape[0], value_at, [&](double value) {
    return own.categories.empty() ? fmt::format("{}", value) : own.categories[static_cast<std::size_t>(value)];
  });
}

void refuse_other_use_of_series(const std::string& title) {
  refuse("{} is the 'series_column', so it cannot be a feature or a target too; use a copy of it for that", title);
}

void refuse_numbered_series(const std::string& title) {
  refuse("give 'series_column' the name of {} and not its number, since new rows may have it in another place", title);
}

}  // namespace ganglion::nodes
