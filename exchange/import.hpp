// Turns another program's model into a project.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/arrays/array.hpp"

namespace ganglion::exchange {

// Of one sample, where the model leaves sizes free.
struct InputShape {
  std::string input;  // its name in the model; shapes without one go to the inputs in their order
  Shape sample;
};

struct ImportRequest {
  std::filesystem::path model;                   // ONNX, NIR, or Darknet's .cfg
  std::optional<std::filesystem::path> weights;  // Darknet's
  std::filesystem::path project;
  std::vector<InputShape> shapes;
  std::optional<std::string> loss;  // the kind of a Loss to add
  std::optional<double> dt;         // the seconds of a time step, for NIR
};

struct Imported {
  std::vector<std::filesystem::path> files;
  std::vector<std::string> warnings;
};

// Throws an InputError, and then has written nothing.
Imported import_model(const ImportRequest& request);

}  // namespace ganglion::exchange
