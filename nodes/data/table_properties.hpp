// The properties that say how a table is written, where its text leaves that open.
#pragma once

#include <vector>

#include "engine/project/property.hpp"
#include "formats/table/table.hpp"

namespace ganglion::nodes {

// Adds `separator`, `decimal` and `header`, as a Dataset has them.
std::vector<Property> with_table_properties(std::vector<Property> properties);

TableOptions table_options_in(const Properties& properties);

}  // namespace ganglion::nodes
