// ONNX files as plain values. Errors give the cause; callers add the file's name.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "formats/arrays/array.hpp"

namespace ganglion::onnx {

// Reals are written as float32, and whole numbers as int64.
enum class Kind { real, whole, truth, other };

struct Tensor {
  Shape shape;
  std::vector<double> values;
  Kind kind = Kind::real;
  ElementType type = ElementType::f32;  // in the file that was read
  std::vector<std::string> texts;       // of a tensor of strings, which is only read
};

struct Graph;

using Attribute = std::variant<std::int64_t, double, std::string, Shape, std::vector<double>, std::vector<std::string>,
                               std::shared_ptr<const Tensor>, std::shared_ptr<const Graph>>;
using Attributes = std::map<std::string, Attribute>;

struct Node {
  std::string type;                 // after its domain and a dot, unless that is ONNX's own
  std::vector<std::string> inputs;  // an optional one that is left out is empty
  std::vector<std::string> outputs;
  Attributes attributes;
  std::string name;
};

constexpr std::int64_t free_size = -1;

struct Port {
  std::string name;
  Shape shape;
  Kind kind = Kind::real;
  std::vector<std::string> size_names;  // for each free size, if it has one
  bool has_shape = true;
  ElementType type = ElementType::f32;  // in the file that was read
};

struct Graph {
  std::string name;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::map<std::string, std::shared_ptr<const Tensor>> initializers;
  std::vector<Node> nodes;
};

struct Model {
  std::int64_t opset = 0;
  Graph graph;
  std::map<std::string, std::string> metadata;
  std::string producer;  // of the file that was read
};

// Of one of the file format's numbers for a type.
Kind kind_of(std::int64_t data_type);
std::optional<ElementType> element_type_of(std::int64_t data_type);

// Graphs within nodes are left empty. Tensors in other files are read if those lie in or below the model's folder.
Model read(const std::filesystem::path& path);
void write(const std::filesystem::path& path, const Model& model);

}  // namespace ganglion::onnx
