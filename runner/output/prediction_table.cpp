#include "runner/output/prediction_table.hpp"

#include <fmt/format.h>

#include "engine/runtime/evaluation.hpp"
#include "formats/logs/csv.hpp"

namespace ganglion::runner {

std::string prediction_table(const exchange::Prediction& prediction, const std::vector<RowNames>& carried) {
  const Array& values = prediction.values;
  const RowNames& rows = prediction.rows;
  const std::vector<std::string>& columns = prediction.columns;
  const std::vector<std::string>& classes = prediction.classes;
  std::string text;
  for (const RowNames& column : carried) text += csv_text(column.title) + ",";
  if (!rows.names.empty()) text += rows.title + ",";
  if (!classes.empty()) text += "class,";
  for (const std::string& name : columns) text += csv_text(name) + ",";
  text.back() = '\n';
  for (std::int64_t row = 0; row < values.shape[0]; ++row) {
    for (const RowNames& column : carried) text += csv_text(column.names[row]) + ",";
    if (!rows.names.empty()) text += csv_text(rows.names[row]) + ",";
    const auto own = [&](auto all) { return all.subspan(row * columns.size(), columns.size()); };
    if (!classes.empty()) text += csv_text(classes[likeliest_class(own(values.values<float>()))]) + ",";
    text += values.type == ElementType::f64 ? fmt::format("{}\n", fmt::join(own(values.values<double>()), ","))
                                            : fmt::format("{}\n", fmt::join(own(values.values<float>()), ","));
  }
  return text;
}

}  // namespace ganglion::runner
