// What a front gets to see of a simulation. It never changes once it is made.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/runtime/evaluation.hpp"
#include "live/history.hpp"
#include "live/outline.hpp"
#include "live/profile.hpp"
#include "live/spike_history.hpp"
#include "live/timeline.hpp"

namespace ganglion::live {

struct ValueSpan {
  std::int64_t begin;
  std::int64_t end;

  bool operator==(const ValueSpan&) const = default;
};

// What snapshots should hold. Addresses that the model lacks are passed over.
struct Watch {
  std::set<std::string> blocks;
  std::map<std::string, int> histories;                          // how many values of each, from its start
  std::set<std::pair<std::string, std::int64_t>> single_values;  // by flat index, each with a history of its own
  std::map<std::string, int> spikes;                             // of how many steps
  std::map<std::string, ValueSpan> pictured;  // of the blocks, those of which only a picture of these values is needed

  void include(const Watch& other) {
    for (const std::string& address : other.blocks) {
      const auto own = pictured.find(address);
      const auto more = other.pictured.find(address);
      if (more == other.pictured.end()) {
        pictured.erase(address);
      } else if (own != pictured.end()) {
        own->second = {std::min(own->second.begin, more->second.begin), std::max(own->second.end, more->second.end)};
      } else if (!blocks.contains(address)) {
        pictured.insert(*more);
      }
    }
    blocks.insert(other.blocks.begin(), other.blocks.end());
    for (const auto& [address, values] : other.histories) histories[address] = std::max(histories[address], values);
    single_values.insert(other.single_values.begin(), other.single_values.end());
    for (const auto& [address, steps] : other.spikes) spikes[address] = std::max(spikes[address], steps);
  }

  bool operator==(const Watch&) const = default;
};

// Of its history.
inline std::string name_of_value(const std::string& address, std::int64_t index) {
  return address + "[" + std::to_string(index) + "]";
}

struct Evaluation {
  std::int64_t steps;  // that the run had taken
  std::vector<Score> scores;
  bool has_a_past = false;  // its weights were loaded or trained
};

struct Snapshot {
  bool is_running = false;
  bool is_draft = false;  // a slow link has brought its pictures and rasters only roughly
  std::int64_t steps = 0;
  double steps_per_second = 0;  // of the last stretch that it ran
  double unsaved_training = 0;  // seconds of work in weights that no checkpoint holds
  std::string device;           // empty without a simulation
  std::optional<DeviceKind> chosen_device;
  bool uses_every_core = false;

  std::map<std::string, Array> blocks;
  std::map<std::string, History> histories;
  std::map<std::string, SpikeHistory> spikes;
  std::string printed;  // the end of it

  Timeline timeline;
  std::vector<EarlierRun> earlier_runs;            // oldest first
  std::vector<SavedTraining> saved_training;       // newest first
  std::shared_ptr<const Validations> validations;  // may be null
  std::optional<BestScore> best;

  std::shared_ptr<const Outline> outline;
  TaskId next_task = 0;  // within a step, as in the outline
  std::string next_task_name;
  std::shared_ptr<const Profile> profile;
  std::shared_ptr<const Evaluation> evaluation;  // the last, unless the model or its weights were replaced since
};

struct Message {
  enum class Kind { note, result, warning, error };

  Kind kind;
  std::string text;
  std::string node;  // that it is about, if any
};

}  // namespace ganglion::live
