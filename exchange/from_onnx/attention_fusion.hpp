// Turns attention that a model spells out into an Attention node. Exporters reshape and transpose in many ways, so the
// nodes are not matched in order: each value is followed back to the layer that made it. Whatever is not exactly what
// an Attention computes stays as it is.
#pragma once

#include "exchange/blueprint.hpp"

namespace ganglion::exchange {

void fuse_attention(Blueprint& blueprint);

}  // namespace ganglion::exchange
