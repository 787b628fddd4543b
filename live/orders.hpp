// What a front can ask of a run. Orders are plain data, since the run may be on another machine.
#pragma once

#include <filesystem>
#include <variant>

#include "editing/moves.hpp"
#include "editing/revision.hpp"
#include "live/debugger.hpp"
#include "live/snapshot.hpp"

namespace ganglion::live {

// Files of the front's machine. A remote run is sent the one, and sends back the other.
struct FileToRead {
  std::filesystem::path path;
};
struct FileToWrite {
  std::filesystem::path path;
};

namespace order {

// Drops the simulation, and starts over with another project, or with none.
struct Open {
  std::shared_ptr<const editing::Revision> revision;
};
// A revision with errors leaves the one before it running.
struct Revise {
  std::shared_ptr<const editing::Revision> revision;
  editing::Moves moves;
};
struct SetWatch {
  Watch watch;
};
struct SetDevice {
  std::optional<DeviceKind> device;
};
struct SetSpeedLimit {
  double steps_per_second;  // 0 for none
};
struct SetBreaks {
  Breaks breaks;
};
// The output of a Keyboard or a Drawing.
struct WriteBlock {
  std::string address;
  Array values;
  bool after_a_step = false;  // so that the shortest tap is seen
};

// Until a pause, or for at most this many steps.
struct RunFor {
  std::int64_t steps;
};
struct RunTo {
  std::int64_t step;
};
struct Pause {};
struct Step {};
struct StepTask {};
struct Reset {};

// Pauses, and goes to a moment of the timeline. The revision is of that moment's project, and the run goes on with it.
struct Rewind {
  std::int64_t moment;
  std::shared_ptr<const editing::Revision> revision;
};
struct ResumeTraining {
  std::string name;  // of a SavedTraining
};
struct TakeBestWeights {};
struct DropEarlierRuns {};
struct SetKeeping {
  std::optional<std::int64_t> timeline_bytes;  // by default it goes by the machine's memory
  std::optional<double> autosave_seconds;      // none for never
};

struct Evaluate {};
struct TakeProfile {};
struct SaveCheckpoint {
  FileToWrite file;
  bool is_temporary = false;  // so that the training still counts as unsaved
};
struct LoadWeights {
  FileToRead file;
};
struct Resume {
  FileToRead file;
};

// Goes on with a run that another machine has had so far, as if it had been its own.
struct TakeOver {
  FileToRead checkpoint;
  Curves curves;
  double unsaved_training;
};

// These three use the weights as they are now.
struct Predict {
  std::map<std::string, FileToRead> inputs;  // for each Dataset; images may be a folder
  std::optional<std::string> answer;         // a block, if the loss's prediction is not meant
  std::vector<std::string> carried;          // columns of the input
  FileToWrite file;                          // an array if its name ends in .npy, and otherwise a table
};
struct ExportOnnx {
  FileToWrite file;
};
struct ExportNir {
  FileToWrite file;
  std::optional<double> dt;
};

}  // namespace order

using Order =
    std::variant<order::Open, order::Revise, order::SetWatch, order::SetDevice, order::SetSpeedLimit, order::SetBreaks,
                 order::WriteBlock, order::RunFor, order::RunTo, order::Pause, order::Step, order::StepTask,
                 order::Reset, order::Rewind, order::ResumeTraining, order::TakeBestWeights, order::DropEarlierRuns,
                 order::SetKeeping, order::Evaluate, order::TakeProfile, order::SaveCheckpoint, order::LoadWeights,
                 order::Resume, order::TakeOver, order::Predict, order::ExportOnnx, order::ExportNir>;

// Whether it starts or stops the run, if it does either.
inline std::optional<bool> starts_the_run(const Order& order) {
  if (std::holds_alternative<order::RunFor>(order) || std::holds_alternative<order::RunTo>(order)) return true;
  if (std::holds_alternative<order::Rewind>(order)) return false;
  return std::holds_alternative<order::Pause>(order) ? std::optional(false) : std::nullopt;
}

}  // namespace ganglion::live
