// The picture of a world of equations: simple shapes, each painted over those before it.
#pragma once

#include "kernels/core/grid.hpp"
#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

enum class Figure { background, rectangle, circle, line, grid };

// Paints `count` figures of one kind, or the cells of one grid. For each copy, `numbers` starts with the left, right,
// bottom and top of the picture. Then come `count` values of each Quantity.
struct PaintFigures {
  // A rectangle or a grid has a width and a height in `third` and `fourth`, a circle its radius, and a line its end.
  enum Quantity { first_x, first_y, third, fourth, thickness, red, green, blue, opacity, quantities };
  static constexpr int edges = 4;

  Table<> numbers;
  InOut<> picture;
  Figure kind;
  int count;
  Grid cells;  // of a grid
  Grid size;

  // One copy's numbers, and where its pixels lie in the world.
  struct Scene {
    const float* values;
    int count;
    float left;
    float top;
    float across;  // from one pixel to the next
    float down;

    GANGLION_INLINE float at(int quantity, int figure) const { return values[edges + quantity * count + figure]; }
    GANGLION_INLINE float x(int pixel) const { return left + (static_cast<float>(pixel) + 0.5F) * across; }
    GANGLION_INLINE float y(int pixel) const { return top + (static_cast<float>(pixel) + 0.5F) * down; }
    GANGLION_INLINE float pixel() const { return at_least(fabsf(across), fabsf(down)); }
  };

  GANGLION_INLINE Scene scene(int row) const {
    const float* own = &numbers[Long{row} * (edges + quantities * count)];
    return {own,
            count,
            own[0],
            own[3],
            (own[1] - own[0]) / static_cast<float>(size.width),
            (own[2] - own[3]) / static_cast<float>(size.height)};
  }

  // The share of a pixel that lies inside an edge at this distance from its middle.
  GANGLION_INLINE static float inside(float distance, float pixel) {
    return at_most(at_least(0.5F - distance / fabsf(pixel), 0), 1);
  }

  // `x` and `y` count from the figure's first point.
  GANGLION_INLINE float coverage(const Scene& s, int figure, float x, float y) const {
    if (kind == Figure::background) return 1;
    if (kind == Figure::circle) return inside(sqrtf(x * x + y * y) - s.at(third, figure), s.pixel());
    if (kind == Figure::rectangle) {
      return inside(fabsf(x) - fabsf(s.at(third, figure)) / 2, s.across) *
             inside(fabsf(y) - fabsf(s.at(fourth, figure)) / 2, s.down);
    }
    const float run = s.at(third, figure) - s.at(first_x, figure);
    const float rise = s.at(fourth, figure) - s.at(first_y, figure);
    const float share = at_most(at_least((x * run + y * rise) / at_least(run * run + rise * rise, 1e-30F), 0), 1);
    const float off_x = x - share * run;
    const float off_y = y - share * rise;
    return inside(sqrtf(off_x * off_x + off_y * off_y) - at_least(s.at(thickness, figure), s.pixel()) / 2, s.pixel());
  }

  // The first cell is at the picture's top left, whichever way its axes run. Outside the grid it is -1.
  GANGLION_INLINE int cell_at(const Scene& s, float x, float y) const {
    const float line = floorf((y * sign(s.down) / s.at(fourth, 0) + 0.5F) * static_cast<float>(cells.height));
    const float place = floorf((x * sign(s.across) / s.at(third, 0) + 0.5F) * static_cast<float>(cells.width));
    return is_index(line, cells.height) && is_index(place, cells.width)
               ? static_cast<int>(line) * cells.width + static_cast<int>(place)
               : -1;
  }

  GANGLION_INLINE void paint(const Scene& s, int figure, int plane, int y, int x, float& value) const {
    const float right = s.x(x) - s.at(first_x, figure);
    const float up = s.y(y) - s.at(first_y, figure);
    const int source = kind == Figure::grid ? cell_at(s, right, up) : figure;
    if (source < 0) return;
    const float share =
        (kind == Figure::grid ? 1 : coverage(s, figure, right, up)) * at_most(at_least(s.at(opacity, source), 0), 1);
    if (share > 0) value += share * (at_most(at_least(s.at(red + plane, source), 0), 1) - value);
  }

  GANGLION_INLINE Grid grid() const { return size; }

  GANGLION_INLINE auto along(int row) const {
    return [this, row, s = scene(row)](int column, int plane, int y, int x) {
      for (int figure = 0; figure < (kind == Figure::grid ? 1 : count); ++figure)
        paint(s, figure, plane, y, x, picture(row, column));
    };
  }

  GANGLION_INLINE void operator()(int row, int column) const { visit_element(*this, row, column); }

  // Most figures are small, so the CPU visits only the pixels of each one's bounding box.
  GANGLION_INLINE bool whole_line(int row, int column, int plane, int y) const {
    if (kind == Figure::background || kind == Figure::grid) return false;
    const Scene s = scene(row);
    for (int figure = 0; figure < count; ++figure) {
      // The middle of the box along an axis, and how far it reaches from there.
      const auto middle = [&](Quantity from, Quantity to) {
        return kind == Figure::line ? (s.at(from, figure) + s.at(to, figure)) / 2 : s.at(from, figure);
      };
      const auto reach = [&](Quantity from, Quantity to) {
        const float length = kind == Figure::line     ? s.at(to, figure) - s.at(from, figure)
                             : kind == Figure::circle ? 2 * s.at(third, figure)
                                                      : s.at(to, figure);
        return (fabsf(length) + fabsf(s.at(thickness, figure))) / 2 + 2 * s.pixel();
      };
      if (fabsf(s.y(y) - middle(first_y, fourth)) > reach(first_y, fourth)) continue;
      const float centre = (middle(first_x, third) - s.left) / s.across;
      const float half = reach(first_x, third) / fabsf(s.across);
      const auto width = static_cast<float>(size.width);
      const int first = centre - half > 0 ? static_cast<int>(at_most(centre - half, width)) : 0;
      const int end = centre + half < width ? static_cast<int>(at_least(centre + half, 0)) : size.width;
      for (int x = first; x < end; ++x) paint(s, figure, plane, y, x, picture(row, column + x));
    }
    return true;
  }
};
GANGLION_KERNEL(PaintFigures, DoesWholeLine)

}  // namespace ganglion::kernels
