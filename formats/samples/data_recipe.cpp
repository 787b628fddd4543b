#include "formats/samples/data_recipe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/table/table.hpp"

namespace ganglion {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FeatureColumn, name, place, categories, mean)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DataRecipe, table_width, columns, target_names, classes, row_shape, target_shape,
                                   has_decimal_commas, scale, checksum)

namespace {

using Names = std::vector<std::string>;

constexpr std::string_view damaged = "its account of the data is damaged";

std::string difference_between(const std::string& what, const Names& before, const Names& now) {
  const auto is_same = [](const std::string& a, const std::string& b) {
    return name_key(printable(a)) == name_key(printable(b));
  };
  if (before.empty() || now.empty() || std::ranges::equal(before, now, is_same)) return "";
  return fmt::format("the {} {}, and now they are {}", what, list_text(before), list_text(now));
}

bool has_names(const DataRecipe& recipe) { return std::ranges::count(recipe.columns, "", &FeatureColumn::name) == 0; }

Names feature_names(const DataRecipe& recipe, bool by_name) {
  Names names;
  for (const FeatureColumn& column : recipe.columns) {
    const std::string name = by_name ? column.name : std::to_string(column.place + 1);
    names.push_back(column.categories.empty() ? name
                                              : fmt::format("{} ({})", name, fmt::join(column.categories, ", ")));
  }
  return names;
}

}  // namespace

std::vector<float> DataRecipe::fill_values() const {
  std::vector<float> values = means;
  for (const FeatureColumn& column : columns) values.resize(values.size() + column.width(), column.mean);
  return values;
}

void DataRecipe::set_fill_values(std::vector<float> values) {
  for (std::size_t place = 0; FeatureColumn & column : columns) {
    column.mean = values.at(place);
    place += column.width();
  }
  if (columns.empty()) means = std::move(values);
}

std::string to_json_text(const DataRecipe& recipe) {
  nlohmann::json fields(recipe);
  if (!recipe.means.empty()) fields["means"] = recipe.means;
  if (!recipe.offsets.empty()) fields["offsets"] = recipe.offsets;
  if (!recipe.target_offsets.empty()) fields["target_offsets"] = recipe.target_offsets;
  if (recipe.sample_rate > 0) fields["sample_rate"] = recipe.sample_rate;
  return fields.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

DataRecipe parse_recipe(const std::string& json_text) {
  static const std::set<std::string> real_fields{"mean", "means", "scale", "offsets", "target_offsets"};
  try {
    // The library would cast any number to a whole one. Its parser's callback would take quadratic time.
    const auto refuse_fractions = [](const nlohmann::json& object) {
      for (const auto& [key, values] : object.items()) {
        for (const nlohmann::json& value : values) {
          if (value.is_number_float() && !real_fields.contains(key)) refuse(damaged);
        }
      }
    };
    const auto fields = nlohmann::json::parse(json_text);
    refuse_fractions(fields);
    for (const nlohmann::json& column : fields.at("columns")) refuse_fractions(column);
    auto recipe = fields.get<DataRecipe>();
    recipe.means = fields.value("means", recipe.means);
    recipe.offsets = fields.value("offsets", recipe.offsets);
    recipe.target_offsets = fields.value("target_offsets", recipe.target_offsets);
    recipe.sample_rate = fields.value("sample_rate", 0);
    const auto is_inside = [&](const FeatureColumn& column) { return column.place < recipe.table_width; };
    if (std::ranges::all_of(recipe.columns, is_inside) && !recipe.row_shape.empty() &&
        element_count(recipe.row_shape) > 0 && element_count(recipe.target_shape) > 0)
      return recipe;
  } catch (const nlohmann::json::exception&) {
    // Refused below.
  }
  refuse(damaged);
}

std::string difference_between(const DataRecipe& before, const DataRecipe& now) {
  std::string of_classes = difference_between("classes", before.classes, now.classes);
  if (!of_classes.empty()) return of_classes;
  if (before.sample_rate > 0 && now.sample_rate > 0 && before.sample_rate != now.sample_rate)
    return fmt::format("sounds of {} Hz, and now they have {} Hz", before.sample_rate, now.sample_rate);
  const bool by_name = has_names(before) && has_names(now);
  return difference_between("columns", feature_names(before, by_name), feature_names(now, by_name));
}

}  // namespace ganglion
