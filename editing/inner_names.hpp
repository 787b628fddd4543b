// The properties in which a group names nodes inside it: a Group's `outputs`, and a Network's `freeze`, `train` and
// `rate_factors`. These keep them true when nodes have been moved or removed.
#pragma once

#include "editing/draft.hpp"

namespace ganglion::editing {

// Before the draft is settled, since wires go through the outputs.
void follow_group_outputs(Draft& draft, const Graph& before, const Moves& moves,
                          const std::vector<std::string>& removed);

// After it is settled. Each name or pattern then picks the nodes that it picked before, and no others.
void follow_patterns(Draft& draft, const Graph& before, const Moves& moves, const std::vector<std::string>& removed);

}  // namespace ganglion::editing
