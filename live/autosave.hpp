// Checkpoints that a run writes by itself into the user's data folder, each beside the text of its project.
#pragma once

#include <set>

#include "engine/runtime/run_controller.hpp"
#include "live/timeline.hpp"

namespace ganglion::live {

constexpr double usual_autosave_seconds = 10;
// All new projects of a folder have this path until they are saved.
constexpr std::string_view untitled_file = "Untitled.yaml";

class Autosave {
 public:
  // The seconds of training before the first save, and at least between two. With none it neither saves nor offers.
  void set_interval(std::optional<double> seconds);
  // The path tells projects apart. Empty for none.
  void set_project(const std::filesystem::path& path);

  // Newest first.
  const std::vector<SavedTraining>& saved() const { return saved_; }
  // Throws an InputError unless it is one of those.
  std::filesystem::path checkpoint_of(const std::string& name) const;

  void note_training(Clock::duration spent);
  bool is_due() const;
  // Whether a run that is worth saving has learned since its last save.
  bool is_behind() const;

  // After a change that may do harm, so that the next save leaves the last one as it is.
  void start_new_file() { name_.clear(); }
  void start_new_run();

  // Throws if it cannot, and is then not due again for a while.
  void save(RunController& run, const std::string& project);

 private:
  void list();
  void prune() const;

  using Seconds = std::chrono::duration<double>;

  std::optional<Seconds> interval_ = Seconds(usual_autosave_seconds);
  std::string prefix_;  // of the names of this project's files
  std::string name_;    // that this run writes to
  bool shares_prefix_ = false;
  std::set<std::string> written_;  // since the project was opened
  std::vector<SavedTraining> saved_;
  Clock::duration training_{};
  Clock::duration unsaved_{};
  Clock::duration cost_{};
};

}  // namespace ganglion::live
