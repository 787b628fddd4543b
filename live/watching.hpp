// From what a front watches to what a simulation must store, and from there into a snapshot.
#pragma once

#include "engine/runtime/simulation.hpp"
#include "live/snapshot.hpp"

namespace ganglion::live {

// Those that a plan would not store by itself, if it stores every output.
std::vector<std::string> blocks_to_observe(const Watch& watch, const Model& model);

struct Tracking {
  std::vector<Tracked> blocks;
  std::vector<std::string> names;  // of each one's history

  // Its blocks start at `first` in the trace.
  void record(const Trace& trace, std::size_t first, const Watch& watch, const Model& model,
              std::map<std::string, History>& histories, std::map<std::string, SpikeHistory>& spikes) const;
};

Tracking tracking_for(const Watch& watch, const Model& model);

// Fills in the device, the watched histories, and the watched blocks that have values.
void show_watched(Simulation& simulation, const Watch& watch, const std::map<std::string, History>& histories,
                  const std::map<std::string, SpikeHistory>& spikes,
                  const std::function<bool(const Block&)>& has_values, Snapshot& snapshot);

}  // namespace ganglion::live
