#include "exchange/prediction_file.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "engine/project/data_paths.hpp"
#include "engine/runtime/evaluation.hpp"
#include "exchange/carried_columns.hpp"
#include "formats/arrays/array_file.hpp"
#include "formats/logs/csv.hpp"

namespace ganglion::exchange {
namespace {

// The training files are not read for a prediction, and may be gone.
void refuse_to_replace_data(const std::filesystem::path& output, const Model& model) {
  for (const Query& query : model.queries) {
    if (is_same_file(output, query.input)) refuse("writing {} would replace the input", output.string());
  }
  for (const Node& node : std::span(model.graph.nodes).subspan(1)) {
    for (const Property& property : node.type->properties) {
      if (property.type != PropertyType::path || !node.properties.has(property.name)) continue;
      std::filesystem::path file;
      try {
        file = find_data_file(model.graph, node.properties, property.name);
      } catch (const InputError&) {
        continue;
      }
      if (is_same_file(output, file)) refuse("writing {} would replace a file that the project reads", output.string());
    }
  }
}

std::string prediction_as_csv(const Prediction& prediction, const std::vector<RowNames>& carried) {
  const Array& values = prediction.values;
  const RowNames& rows = prediction.rows;
  const std::vector<std::string>& columns = prediction.columns;
  const std::vector<std::string>& classes = prediction.classes;
  std::string text;
  for (const RowNames& column : carried) text += csv_text(column.title) + ",";
  if (!rows.names.empty()) text += rows.title + ",";
  const std::size_t steps = classes.empty() ? 0 : values.shape.size() == 3 ? values.shape[1] : 1;
  for (std::size_t step = 0; step < steps; ++step) text += steps == 1 ? "class," : fmt::format("class[{}],", step);
  for (const std::string& name : columns) text += csv_text(name) + ",";
  text.back() = '\n';
  for (std::int64_t row = 0; row < values.shape[0]; ++row) {
    for (const RowNames& column : carried) text += csv_text(column.names[row]) + ",";
    if (!rows.names.empty()) text += csv_text(rows.names[row]) + ",";
    const auto own = [&](auto all) { return all.subspan(row * columns.size(), columns.size()); };
    for (std::size_t step = 0; step < steps; ++step) {
      const std::size_t count = columns.size() / steps;
      text += csv_text(classes[likeliest_class(own(values.values<float>()).subspan(step * count, count))]) + ",";
    }
    text += values.type == ElementType::f64 ? fmt::format("{}\n", fmt::join(own(values.values<double>()), ","))
                                            : fmt::format("{}\n", fmt::join(own(values.values<float>()), ","));
  }
  return text;
}

}  // namespace

bool names_an_array(const std::filesystem::path& path) { return folded(path.string()).ends_with(".npy"); }

std::string prediction_table(Predictor& predictor, const std::vector<std::string>& carried) {
  const Prediction prediction = predictor.run();
  return prediction_as_csv(prediction,
                           carried_columns(predictor.controller().simulation().model(), prediction, carried));
}

std::vector<std::string> write_prediction(Predictor& predictor, const std::filesystem::path& path,
                                          const std::vector<std::string>& carried) {
  RunController& run = predictor.controller();
  refuse_to_replace_data(path, run.simulation().model());
  if (!path.empty()) require_writable(path);
  if (names_an_array(path)) {
    const Prediction prediction = predictor.run();
    return run.claim(path, FileKind::array).replace([&] { write_npy(path, prediction.values); });
  }
  const std::string table = prediction_table(predictor, carried);
  return run.claim(path, FileKind::table, table.substr(0, table.find('\n'))).replace(table);
}

}  // namespace ganglion::exchange
