#pragma once

#include "engine/model/node_builder.hpp"
#include "nodes/equations/description.hpp"
#include "nodes/equations/interpreter.hpp"

namespace ganglion::spiking {

// An interpreter of single values that knows the node's constants. None of those may have one of the `reserved` names.
equations::Interpreter scalar_interpreter(const Properties& properties, equations::Terms& terms,
                                          const std::vector<std::string>& reserved, std::set<std::string>& used);

equations::Tensor evaluate_scalar(equations::Interpreter& interpreter, const equations::SourceFormula& formula);

}  // namespace ganglion::spiking
