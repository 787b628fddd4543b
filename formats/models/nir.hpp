// Graphs of the Neuromorphic Intermediate Representation, as the Python package `nir` keeps them in HDF5 files.
// Errors give the cause; callers add the file's name.
#pragma once

#include <compare>
#include <optional>

#include "formats/models/hdf5.hpp"

namespace ganglion::nir {

struct Node {
  std::string type;
  hdf5::Datasets parameters;
};

struct Edge {
  std::string from;
  std::string to;

  auto operator<=>(const Edge&) const = default;
};

// A node takes the sum of what its edges bring.
struct Graph {
  std::map<std::string, Node> nodes;
  std::vector<Edge> edges;
  std::optional<double> dt;  // the seconds of a time step, which NIR leaves to the metadata

  std::vector<std::string> nodes_of_type(const std::string& type) const;  // with input_2 before input_10
  std::vector<std::string> sources_of(const std::string& node) const;
  std::vector<std::string> targets_of(const std::string& node) const;
};

// The nodes of a nested graph take its place, under names such as "outer.inner". Throws an InputError.
Graph read(const std::filesystem::path& path);

std::string to_bytes(const Graph& graph);

}  // namespace ganglion::nir
