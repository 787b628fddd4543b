// Finds places for cards: in columns along the flow of their links, and in several rows if there are many.
#pragma once

#include <optional>
#include <vector>

#include "editing/diagram.hpp"
#include "editing/editor_section.hpp"

namespace ganglion::editing {

struct Box {
  double width;
  double height;
  std::optional<Point> corner;
  int frame = -1;  // those with the same one stay in a row
};

// Gives a corner to every box that lacks one, clear of the others. There is a box for each card.
void arrange(const Diagram& diagram, std::vector<Box>& boxes);

}  // namespace ganglion::editing
