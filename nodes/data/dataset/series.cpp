#include "nodes/data/dataset/series.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/samples/frame.hpp"
#include "formats/table/profile.hpp"
#include "nodes/data/dataset/frames.hpp"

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
  return group_rows(static_cast<std::int64_t>(table.rows()), index_at, [&](int index) { return known.names()[index]; });
}

Series series_in_frame(const Frame& frame, std::size_t column) {
  const FeatureColumn& own = frame.columns[column];
  const auto value_at = [&](std::int64_t row) {
    const double value = frame_cell(frame, row, column);
    if (std::isnan(value))
      refuse("row {}, column {}: the name of the series is missing; fill it in", row + 1, quoted_start(own.name));
    if (std::abs(value) >= 0x1p53) {
      refuse("row {}, column {}: numbers as large as {} are rounded, so two series may get the same; make them texts",
             row + 1, quoted_start(own.name), value);
    }
    return value;
  };
  return group_rows(frame.values.shape[0], value_at, [&](double value) {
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
