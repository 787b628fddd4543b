#pragma once

#include <deque>

#include "runner/sweep/member.hpp"

namespace ganglion::runner {

// Steps the members as one population, and tells how far it is. Those with fewer steps leave as they finish. Returns
// the microseconds of a step of all. `after_launch` is called whenever they have all taken some more steps.
double train_members(std::deque<SweepMember>& members, const SweepTerms& terms, bool maximizes,
                     const std::function<void()>& after_launch);

}  // namespace ganglion::runner
