// A node of a NIR graph, with its parameters checked and its shapes settled.
#pragma once

#include "formats/models/nir.hpp"

namespace ganglion::exchange {

// Of a convolution or a pooling, along the height and the width. A signal of one dimension has the height 1.
struct NirWindow {
  Shape size;
  Shape stride;
  Shape dilation;
  Shape padding;  // top, left, bottom, right
};

struct Primitive {
  // `given` is the shape of what an edge brings. Throws an InputError.
  Primitive(std::string name, const nir::Node& node, const Shape& given);

  const std::string& type() const { return node->type; }
  bool is_linear() const { return type() == "Linear" || type() == "Affine"; }
  bool has_window() const { return !window.size.empty(); }

  const hdf5::Dataset& parameter(const std::string& key) const;
  Shape whole_numbers(const std::string& key, std::int64_t least) const;

  // One for each value of the output. What older files lack has NIR's default.
  std::vector<double> each(const std::string& key) const;

  std::string name;
  const nir::Node* node;
  Shape input;  // of one time step of one sample
  Shape output;
  NirWindow window;
};

// Throws an InputError that lists the types, or names the parameter, that have no meaning here.
void require_known_nodes(const nir::Graph& graph);

// Programs disagree on axes of length 1, such as that of a batch.
Shape without_ones(Shape shape);

}  // namespace ganglion::exchange
