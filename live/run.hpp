// A run as a front sees it, on this machine or another. The front sends orders, which never wait, and takes snapshots.
#pragma once

#include <limits>

#include "live/orders.hpp"

namespace ganglion::live {

class Run {
 public:
  Run() = default;
  virtual ~Run() = default;
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  virtual void send(Order order) = 0;

  // The latest. While it runs, the next is made only once this has been asked for.
  virtual std::shared_ptr<const Snapshot> snapshot() = 0;
  virtual std::vector<Message> take_messages() = 0;

  // Whether an order has yet to show in the snapshot.
  virtual bool is_busy() = 0;
  virtual bool is_running() = 0;
  // Also if the order to run has yet to be carried out, and not if one to stop has.
  virtual bool will_run() = 0;

  // Until every order is done and it has stopped running.
  virtual void wait() = 0;

  // Short for the commonest orders.
  void open(std::shared_ptr<const editing::Revision> revision) { send(order::Open{std::move(revision)}); }
  void revise(std::shared_ptr<const editing::Revision> revision, editing::Moves moves = {}) {
    send(order::Revise{std::move(revision), std::move(moves)});
  }
  void watch(Watch watch) { send(order::SetWatch{std::move(watch)}); }
  void set_device(std::optional<DeviceKind> device) { send(order::SetDevice{device}); }
  void set_speed_limit(double steps_per_second) { send(order::SetSpeedLimit{steps_per_second}); }
  void set_breaks(Breaks breaks) { send(order::SetBreaks{std::move(breaks)}); }
  void run(std::int64_t steps = std::numeric_limits<std::int64_t>::max()) { send(order::RunFor{steps}); }
  void run_to(std::int64_t step) { send(order::RunTo{step}); }
  void pause() { send(order::Pause{}); }
  void step() { send(order::Step{}); }
  void step_task() { send(order::StepTask{}); }
  void reset() { send(order::Reset{}); }
  void evaluate() { send(order::Evaluate{}); }
  void profile() { send(order::TakeProfile{}); }
  void save_checkpoint(std::filesystem::path path) { send(order::SaveCheckpoint{{std::move(path)}}); }
  void load_weights(std::filesystem::path path) { send(order::LoadWeights{{std::move(path)}}); }
  void resume(std::filesystem::path path) { send(order::Resume{{std::move(path)}}); }
};

}  // namespace ganglion::live
