#include "exchange/carried_columns.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/samples/data_recipe.hpp"
#include "formats/table/table.hpp"
#include "nodes/data/table_properties.hpp"

namespace ganglion::exchange {
namespace {

// With the options under which the Dataset has read it, so that both find the same rows.
Table table_of_query(const Model& model, const Query& query) {
  TableOptions options = nodes::table_options_in(model.graph.nodes[model.graph.by_address.at(query.node)].properties);
  const DataRecipe& recipe = *query.recipe;
  options.follows_training = !recipe.columns.empty();
  options.had_decimal_commas = recipe.has_decimal_commas;
  options.had_numbered_names = options.follows_training && parse_integer(recipe.columns[0].name).has_value();
  options.use = TableUse::test;
  options.keeps_rows = true;
  for (const FeatureColumn& column : recipe.columns) {
    if (!column.name.empty() && !parse_integer(column.name)) options.names.push_back(column.name);
  }
  return {read_file(query.input), options};
}

std::optional<std::size_t> column_named(const Table& table, const std::string& name) {
  const std::vector<std::string>& names = table.names();
  auto found = std::ranges::find(names, name);
  if (found == names.end()) found = std::ranges::find(names, name_key(name), name_key);
  if (found != names.end()) return found - names.begin();
  const std::int64_t number = parse_integer(name).value_or(0);
  if (number < 1 || number > static_cast<std::int64_t>(table.columns())) return std::nullopt;
  return number - 1;
}

RowNames cells_of(const Table& table, std::size_t column, const Prediction& prediction) {
  const std::vector<std::int64_t> last_rows = last_rows_of(prediction);
  const bool has_windows = !last_rows.empty();
  const auto samples = static_cast<std::size_t>(prediction.values.shape[0]);
  const bool has_name = !table.names().empty() && !table.names()[column].empty();
  RowNames cells{has_name ? table.names()[column] : fmt::format("column {}", column + 1), {}};
  for (std::size_t sample = 0; sample < samples; ++sample) {
    const std::size_t row = has_windows ? static_cast<std::size_t>(last_rows[sample]) : sample;
    if (has_windows ? row >= table.rows() : table.rows() != samples)
      refuse("cannot carry '{}': the table has {} rows, and they make {}", cells.title, table.rows(),
             counted(prediction.values.shape[0], "sample"));
    cells.names.emplace_back(table.cell(row, column));
  }
  return cells;
}

}  // namespace

std::vector<std::int64_t> last_rows_of(const Prediction& prediction) {
  if (prediction.rows.title != "last_row") return {};
  std::vector<std::int64_t> rows;
  rows.reserve(prediction.rows.names.size());
  for (const std::string& name : prediction.rows.names) rows.push_back(std::stoll(name) - 1);
  return rows;
}

std::vector<RowNames> carried_columns(const Model& model, const Prediction& prediction,
                                      const std::vector<std::string>& names) {
  if (names.empty()) return {};
  std::vector<Table> tables;
  std::vector<std::string> known;
  for (const Query& query : model.queries) {
    try {
      const Table& table = tables.emplace_back(table_of_query(model, query));
      known.insert(known.end(), table.names().begin(), table.names().end());
    } catch (const InputError&) {
      continue;  // the Dataset could read it, so it holds arrays or images
    }
  }
  if (tables.empty()) refuse("only a CSV, TSV or JSON Lines table has columns to carry");
  std::vector<RowNames> columns;
  for (const std::string& name : names) {
    const auto table =
        std::ranges::find_if(tables, [&](const Table& each) { return column_named(each, name).has_value(); });
    if (table == tables.end()) refuse("the input has no column '{}' to carry.{}", name, suggest(name, known));
    columns.push_back(cells_of(*table, *column_named(*table, name), prediction));
  }
  return columns;
}

}  // namespace ganglion::exchange
