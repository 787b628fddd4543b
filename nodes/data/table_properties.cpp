#include "nodes/data/table_properties.hpp"

#include <array>

#include "nodes/data/dataset/data.hpp"

namespace ganglion::nodes {

std::vector<Property> with_table_properties(std::vector<Property> properties) {
  for (const Property& property : dataset_properties()) {
    if (property.name == "separator" || property.name == "decimal" || property.name == "header")
      properties.push_back(property);
  }
  return properties;
}

TableOptions table_options_in(const Properties& properties) {
  TableOptions options;
  if (properties.has("separator"))
    options.separator = std::array{',', ';', '\t', ' ', '|'}.at(properties.integer("separator"));
  if (properties.has("header")) options.header = properties.boolean("header");
  if (properties.has("decimal")) options.decimal = properties.choice<Decimal>("decimal");
  return options;
}

}  // namespace ganglion::nodes
