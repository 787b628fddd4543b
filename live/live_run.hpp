// A simulation on a thread of its own.
#pragma once

#include <thread>

#include "live/local_run.hpp"
#include "live/workbench.hpp"

namespace ganglion::live {

class LiveRun final : public LocalRun {
 public:
  LiveRun();
  ~LiveRun() override;
  LiveRun(const LiveRun&) = delete;
  LiveRun& operator=(const LiveRun&) = delete;

 private:
  void carry_out(const Order& order);
  void open_anew(const std::shared_ptr<const editing::Revision>& revision);
  void run_one_step();
  void start(std::int64_t steps);
  void work();
  void attempt(const std::function<void()>& act);
  void launch();
  void launch_by_tasks(Clock::time_point end, std::int64_t most_steps);
  void stop_for(const Stop& stop);
  void fill(Snapshot& snapshot);

  // The thread's own.
  Workbench bench_;
  Breaks breaks_;
  Pace pace_;
  std::int64_t steps_to_go_ = 0;

  std::thread thread_;
};

}  // namespace ganglion::live
