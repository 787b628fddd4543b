// Which columns are features, and of what kind.
#pragma once

#include "formats/table/encoding.hpp"
#include "formats/table/identifiers.hpp"

namespace ganglion {

using ColumnIndices = std::vector<std::size_t>;

ColumnIndices find_all(const TableProfile& profile, const std::vector<std::string>& names);

// Each judges by most of the column's cells.
bool holds_dates(const TableProfile& profile, std::size_t column);
bool holds_words(const TableProfile& profile, std::size_t column);

// Among the profile's errors, if a column of words has one.
void report_stray_number(TableProfile& profile, std::size_t column);

// A column without a name that is empty, or the row names that pandas and R write first.
bool is_index_or_padding(const TableProfile& profile, std::size_t column);

std::vector<FeatureColumn> choose_features(TableProfile& profile, const ColumnChoice& choice,
                                           std::vector<std::string>& warnings);

// The recipe's columns, with their places in this table.
std::vector<FeatureColumn> locate_features(TableProfile& profile, const DataRecipe& recipe);

}  // namespace ganglion
