// A run in another process, which is mostly on another machine. If its link drops, it attaches again by itself.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "engine/runtime/pace.hpp"
#include "live/run.hpp"
#include "remote/channel.hpp"
#include "remote/tunnel.hpp"

namespace ganglion::remote {

struct Destination {
  Place place;
  std::optional<std::string> run;  // to attach to, where an empty name means the only one; without it, one is started
  std::string project;             // after which a new one is named
  std::vector<std::string> plugins;
  bool wants_the_project = false;
};

class RemoteRun final : public live::Run {
 public:
  enum class State { connecting, connected, reconnecting, lost };

  explicit RemoteRun(Destination destination);
  // It ends the run once the files that were ordered have come, unless that is from the command line or is to be left.
  ~RemoteRun() override;
  RemoteRun(const RemoteRun&) = delete;
  RemoteRun& operator=(const RemoteRun&) = delete;

  void send(live::Order order) override;
  std::shared_ptr<const live::Snapshot> snapshot() override;
  std::vector<live::Message> take_messages() override;
  bool is_busy() override;
  bool is_running() override;
  bool will_run() override;
  void wait() override;  // or until the link has been down for a while

  const Place& place() const { return destination_.place; }
  State state();
  std::string name();
  bool is_from_command_line();
  std::shared_ptr<const StandIns> stand_ins();  // may be null
  std::optional<ProjectText> take_project();
  void set_left_running(bool is_left) { ends_the_run_ = !is_left; }
  bool is_left_running() const { return !ends_the_run_; }

 private:
  void work();
  void connect(Tunnel& tunnel);
  void talk(Channel& channel);
  void take(Update update);
  void deliver(Delivery delivery);
  void change_to(State state, live::Message message);
  bool is_settled() const;
  bool awaits_files();

  const Destination destination_;
  const std::uint64_t window_;
  Packer packer_;  // for the front's thread
  Descriptor waker_;
  std::atomic<bool> is_closing_ = false;
  std::atomic<bool> ends_the_run_ = true;
  std::uint64_t deliveries_ = 0;  // the thread's own, as is the next
  bool has_the_project_ = false;

  std::mutex mutex_;  // for all below
  std::condition_variable changed_;
  State state_ = State::connecting;
  Clock::time_point dropped_at_;
  std::string name_;
  std::deque<std::shared_ptr<SentOrder>> undone_;
  std::uint64_t orders_ = 0;
  std::optional<bool> ordered_to_run_;
  double unsaved_training_ = 0;  // that the run has saved, but whose file could not be written here
  std::shared_ptr<const live::Snapshot> snapshot_ = std::make_shared<const live::Snapshot>();
  std::vector<live::Message> messages_;
  bool is_from_command_line_ = false;
  std::shared_ptr<const StandIns> stand_ins_;
  std::optional<ProjectText> project_;
  std::thread thread_;
};

}  // namespace ganglion::remote
