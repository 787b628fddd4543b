// The states that a run can go back to, in bounded memory. The older they are, the fewer stay.
#pragma once

#include <deque>

#include "live/block_copies.hpp"
#include "live/project_version.hpp"
#include "live/validating.hpp"

namespace ganglion::live {

struct KeptState {
  std::int64_t id = 0;
  std::string before;  // as for a Moment. A state that has one is marked.
  BlockCopies blocks;
  RunController::Lineage lineage;
  std::shared_ptr<ProjectVersion> version;
  std::shared_ptr<const ProjectVersion> first_run_version;
  std::shared_ptr<const ProjectVersion> last_run_version;
  Settings resumed_settings;
  bool has_a_past = false;
  Clock::duration unsaved_training{};
  std::shared_ptr<const Curves> curves;
  std::map<std::string, SpikeHistory> spikes;
  std::string printed;
  std::optional<SavedValidation> choice;

  std::size_t bytes() const;
};

class StateRing {
 public:
  static constexpr std::size_t most_states = 64;

  // By default 1 GB, or four states if those take more, but never more than an eighth of the machine's memory.
  void set_most_bytes(std::optional<std::size_t> bytes) { most_bytes_ = bytes; }
  // For two, since going back keeps the present too.
  bool has_room_for(std::size_t state_bytes) const { return 2 * state_bytes <= room(state_bytes); }

  // Gives it an id. It then thins out the others, except for the one with the id `spared`.
  std::int64_t add(KeptState state, std::int64_t spared);
  void drop_unmarked_after(std::int64_t id);
  void clear() { states_.clear(); }

  std::deque<KeptState>& states() { return states_; }
  KeptState* find(std::int64_t id);
  std::size_t bytes() const;

 private:
  std::size_t room(std::size_t state_bytes) const;
  std::optional<std::size_t> least_missed(bool among_marked, std::int64_t spared) const;

  std::optional<std::size_t> most_bytes_;
  std::deque<KeptState> states_;
  std::int64_t last_id_ = 0;
};

}  // namespace ganglion::live
