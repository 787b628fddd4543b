#pragma once

#include "engine/model/model.hpp"

namespace ganglion {

inline bool has_validation_rows(const BuiltNode& node) { return node.source && node.source->validation; }

// The same model on the same blocks, whose test rows are the validation rows. Throws an InputError if there are none.
Model with_validation_rows(const Model& model);

}  // namespace ganglion
