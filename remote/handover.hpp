// Takes a run's weights, state and curves to another machine, through a checkpoint. If anything fails, the run stays as
// it is.
#pragma once

#include <functional>

#include "live/run.hpp"

namespace ganglion::remote {

class Handover {
 public:
  enum class Stage { connecting, saving, resuming, done, failed };

  // `open` gives the new run the project and the settings. Without `carries_state` the new one starts afresh.
  Handover(live::Run& from, std::unique_ptr<live::Run> to, bool carries_state, std::function<void(live::Run&)> open);
  ~Handover();
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;

  // It never waits. Meanwhile it takes the messages of both runs, and adds those that the user should see.
  Stage advance(std::vector<live::Message>& messages);

  // Once it is done.
  std::unique_ptr<live::Run> take_run() { return std::move(to_); }

 private:
  void start_saving();
  void start_resuming();

  live::Run& from_;
  std::unique_ptr<live::Run> to_;
  bool carries_state_;
  std::function<void(live::Run&)> open_;
  Stage stage_ = Stage::connecting;
  bool was_running_ = false;
  std::filesystem::path folder_;
};

}  // namespace ganglion::remote
