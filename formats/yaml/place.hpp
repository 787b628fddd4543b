// Finds where a character of a scalar's text stands in its file, whatever the scalar's style.
#pragma once

#include <optional>

#include "formats/yaml/yaml.hpp"

namespace ganglion::yaml {

// Both count from 1, and a column is a character.
struct Place {
  int line = 1;
  int column = 1;

  void pass(char byte);
};

// Of the byte of the scalar's text at `position`, or of the next that is not blank. It is empty if that is unknown.
std::optional<Place> place_in_file(const Value& scalar, std::size_t position);

}  // namespace ganglion::yaml
