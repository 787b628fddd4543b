#pragma once

#include "formats/samples/samples.hpp"

namespace ganglion::nodes {

// A copy with NaN, which no statistic counts, beyond each row's length. A row holds `steps` time steps.
Samples with_unknown_padding(const Samples& rows, const Samples& lengths, std::int64_t steps);

}  // namespace ganglion::nodes
