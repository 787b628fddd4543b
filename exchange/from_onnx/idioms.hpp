// Exporters spell out what an old opset lacks. One operator for each of these is faster, and easier to read.
#pragma once

#include "formats/models/onnx.hpp"

namespace ganglion::exchange {

// It takes shapes to be sure of a GroupNormalization, so this operator of our own decides when they are known.
constexpr const char* likely_group_norm_type = "ganglion.LikelyGroupNormalization";

// The last node of each idiom is replaced. The others stay, for whatever else reads them.
onnx::Model with_idioms_as_operators(onnx::Model model);

}  // namespace ganglion::exchange
