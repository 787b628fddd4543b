// Which graphs give the same result when ranks share out their batch.
#pragma once

#include "engine/model/model.hpp"

namespace ganglion::runner {

// The axis along which one rank's block holds its share of the whole one, if it is a share.
std::optional<std::size_t> split_axis(const Shape& whole, const Shape& own);

// "node: cause" for each that stands in the way. `own` is the same project, built for one of the ranks.
std::vector<std::string> obstacles_to_splitting(const Model& whole, const Model& own);

}  // namespace ganglion::runner
