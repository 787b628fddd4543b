// Keeps the test rows out of a sweep's choice.
#pragma once

#include "runner/sweep/member.hpp"

namespace ganglion::runner {

// Settles which rows rank the members and which members are tested. It may give the project's sources a validation
// share, and tells the user so.
void choose_ranking_rows(SweepTerms& terms);

}  // namespace ganglion::runner
