// Finds places for cards: in columns along the flow of their links.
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
};

// Gives a corner to every box that lacks one, clear of the others. There is a box for each card.
void arrange(const Diagram& diagram, std::vector<Box>& boxes);

}  // namespace ganglion::editing
