// Pictures are most of a snapshot's bytes. While a run goes, only the part that is shown is sent, in 64 levels, and
// as finely as the link allows. The snapshot of a paused run is exact.
#pragma once

#include <chrono>

#include "live/snapshot.hpp"

namespace ganglion::remote {

struct DraftValues {
  std::int64_t first;  // of the values; those outside are taken as 0
  std::int64_t count;
  std::int64_t stride;  // a level stands for this many neighbours
  float step;           // from one level to the next
  float lowest;         // in steps, and a whole number so that 0 stays 0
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

// The snapshot without what is in the drafts. A picture gets at most `most_levels`.
std::pair<live::Snapshot, Drafts> split_off_drafts(const live::Snapshot& snapshot, const live::Watch& watch,
                                                   std::int64_t most_levels);

// Chooses those, so that the link carries some fifteen frames a second.
class Detail {
 public:
  std::int64_t most_levels() const { return most_levels_; }
  void note_frame(bool has_waited_for_the_link);

 private:
  std::int64_t most_levels_ = 1 << 15;
  int frames_ = 0;
  int waits_ = 0;
  std::chrono::steady_clock::time_point since_;
};

// Throws an InputError if they do not fit it.
void add_drafts(const Drafts& drafts, live::Snapshot& snapshot);

}  // namespace ganglion::remote
