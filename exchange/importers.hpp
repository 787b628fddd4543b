#pragma once

#include "exchange/blueprint.hpp"
#include "exchange/import.hpp"

namespace ganglion::exchange {

// All throw an InputError that names the file.
Blueprint read_onnx(const ImportRequest& request);
Blueprint read_darknet(const ImportRequest& request);
Blueprint read_nir(const ImportRequest& request);  // it also makes what a loss reads

using SampleShapes = std::map<std::string, Shape>;

// By the names of the inputs. Throws an InputError unless each shape goes to an input of its own.
SampleShapes shapes_by_input(const std::vector<InputShape>& shapes, const std::vector<std::string>& inputs);

}  // namespace ganglion::exchange
