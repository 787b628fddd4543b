#pragma once

#include <optional>
#include <string_view>

namespace ganglion {

// A month's name with a day or a year, such as 5 January 2024, Mon, Jan 5, 2024 9:30 AM or 5. März 24.
bool is_date_in_words(std::string_view cell);

// Of a date that ends in its year.
enum class DayOrder { day_first, month_first };

// Since 1970, for a date in digits such as 2024-01, 5.1.2024 9:30 PM or 2024-01-05T09:30:00+01:00. Otherwise empty.
std::optional<double> seconds_of_date(std::string_view cell, DayOrder order);

}  // namespace ganglion
