// Breaks a long row of columns into rows, like a text into lines, so that it fills a view.
#pragma once

#include <vector>

namespace ganglion::editing {

struct Column {
  double width = 0;
  double top = 0;  // of its cards, if all columns stood in one row
  double bottom = 0;
  int wires = 0;           // that enter it or pass it from the left, with those of one source as one
  bool is_framed = false;  // a frame reaches across its left edge
};

// What is added to the places of a column's cards. The columns of all rows are in line, so that wires find a way down
// between them.
struct ColumnPlace {
  double left;
  double top;
};

std::vector<ColumnPlace> wrap_columns(const std::vector<Column>& columns, double column_gap);

}  // namespace ganglion::editing
