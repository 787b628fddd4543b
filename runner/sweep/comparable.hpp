#pragma once

#include "runner/sweep/member.hpp"

namespace ganglion::runner {

// Throws an InputError if the metric is a loss that the members measure in different ways.
void require_comparable_metric(const SweepTerms& terms);

}  // namespace ganglion::runner
