// What the properties of a World node say, parsed but not yet given a meaning.
#pragma once

#include <string>
#include <vector>

#include "nodes/equations/description.hpp"

namespace ganglion::equations {

struct WorldDescription {
  std::vector<NamedFormula> constants;
  std::vector<Declaration> states;  // one without a shape has that of its start
  std::vector<NamedFormula> derivatives;
  SourceCode definitions;
  SourceCode code;
  SourceCode observe;
};

// Throws a LineError, also if a name stands where it cannot.
WorldDescription read_world(const NodeBuilder& builder);

// Whether the world itself has a block of this name, or gives it a value.
bool is_world_name(const std::string& name);

}  // namespace ganglion::equations
