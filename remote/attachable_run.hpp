// Lets an editor attach to a run whose steps the caller takes.
#pragma once

#include <memory>
#include <thread>

#include "live/headless_run.hpp"

namespace ganglion::remote {

class Server;

class AttachableRun {
 public:
  // Where no socket can be made, the run goes on without one.
  AttachableRun(RunController& run, const Registry& registry);
  ~AttachableRun();
  AttachableRun(const AttachableRun&) = delete;
  AttachableRun& operator=(const AttachableRun&) = delete;

  live::HeadlessRun* operator->() { return &run_; }

 private:
  live::HeadlessRun run_;
  std::unique_ptr<Server> server_;
  std::thread thread_;
};

}  // namespace ganglion::remote
