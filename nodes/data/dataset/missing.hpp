// What a Dataset's `missing` does to rows that hold a NaN, short of filling them in.
#pragma once

#include "engine/model/node_builder.hpp"
#include "formats/samples/data_recipe.hpp"
#include "formats/table/encoding.hpp"

namespace ganglion::nodes {

// Whether nothing but losses take the Dataset's features, and only as their target.
bool serves_as_targets(const NodeBuilder& builder);

// For the features. Those that serve as targets are neither refused nor filled in, since a NaN there is unknown.
Missing missing_policy(const NodeBuilder& builder);

// Throws an InputError that names the row, or leaves it out. Returns a warning, which is empty if all rows stay.
std::string refuse_or_drop_missing(const NodeBuilder& builder, SampleSet& set, const DataRecipe& recipe);

}  // namespace ganglion::nodes
