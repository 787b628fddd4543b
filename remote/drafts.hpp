// Pictures are most of a snapshot's bytes. While a run goes, only the part that is shown is sent, in 64 levels. The
// snapshot of a paused run is exact.
#pragma once

#include "live/snapshot.hpp"

namespace ganglion::remote {

struct DraftValues {
  std::int64_t first;  // of the values; those outside are taken as 0
  float step;          // from one level to the next
  float lowest;        // in steps, and a whole number so that 0 stays 0
  std::vector<std::uint8_t> levels;
};

struct DraftBlock {
  Shape shape;
  DraftValues values;
};

struct Drafts {
  std::map<std::string, DraftBlock> blocks;
  std::map<std::string, DraftValues> rasters;  // the recent steps of wide histories
};

// The snapshot without what is in the drafts.
std::pair<live::Snapshot, Drafts> split_off_drafts(const live::Snapshot& snapshot, const live::Watch& watch);

// Throws an InputError if they do not fit it.
void add_drafts(const Drafts& drafts, live::Snapshot& snapshot);

}  // namespace ganglion::remote
