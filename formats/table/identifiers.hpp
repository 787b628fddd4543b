// Tells a column that only names the rows from a feature. A model could learn such names by heart, and ids that were
// given out class by class would betray the label. Values alone cannot tell: a year or a dose may count up as an id
// does.
#pragma once

#include "formats/table/profile.hpp"

namespace ganglion {

enum class Identifier { no, yes, ambiguous };

// Such as id, PassengerId, user_id, index or Serial No.
bool is_named_as_identifier(std::string_view name);

// Ambiguous are ids that repeat, which may be categories, and shuffled row numbers under another name.
Identifier detect_identifier(const TableProfile& profile, std::size_t column);

// From 0 or 1, for at least ten rows.
bool counts_the_rows(const Table& table, std::size_t column);

}  // namespace ganglion
