// The key `picture` of a world of equations.
#pragma once

#include <functional>
#include <vector>

#include "kernels/worlds/shapes.hpp"
#include "nodes/equations/description.hpp"
#include "nodes/worlds/copies.hpp"

namespace ganglion::equations {

struct Picture {
  // What one PaintFigures needs.
  struct Layer {
    kernels::Figure kind;
    Shape shape;  // of its figures, or of a grid's cells
    Tensor numbers;
  };

  kernels::Grid size{64, 64};
  std::vector<Layer> layers;
};

// `evaluate` gives a formula its value for one copy. Throws a LineError.
Picture read_picture(const yaml::Value& written, Terms& terms,
                     const std::function<Tensor(const SourceFormula&)>& evaluate);

void add_drawing(NodeBuilder& builder, const Picture& picture, Copies& copies, int count);

}  // namespace ganglion::equations
