// The different ways in which one text can be spelled.
#pragma once

#include <string>
#include <string_view>

namespace ganglion {

// "UTF-16LE" or "UTF-16BE" for a file that starts with these bytes, and otherwise null.
const char* utf16_encoding(std::string_view start);

// As `folded`, but each letter keeps its case.
std::string folded_keeping_case(std::string_view text);

}  // namespace ganglion
