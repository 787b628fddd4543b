#pragma once

#include <string>
#include <string_view>

namespace ganglion {

// One cell of text, which a spreadsheet will neither split nor run as a formula.
std::string csv_text(std::string_view text);

}  // namespace ganglion
