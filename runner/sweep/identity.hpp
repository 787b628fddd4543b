#pragma once

#include "engine/project/settings.hpp"
#include "runner/sweep/member.hpp"

namespace ganglion::runner {

// All that decides a sweep's results, with checksums for what is long. Its keys are for messages.
Settings identity_of(const Project& project, const SweepTerms& terms);

}  // namespace ganglion::runner
