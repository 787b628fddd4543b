// Lets one window at a time attach to a run, through the run's socket.
#pragma once

#include "engine/runtime/pace.hpp"
#include "remote/channel.hpp"
#include "remote/intake.hpp"
#include "remote/sockets.hpp"

namespace ganglion::remote {

class Server {
 public:
  Server(live::Run& run, const Registry& registry, RunSocket socket, std::optional<FixedProject> fixed = std::nullopt);
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  // Until `stop`. A run that a window started also ends when a window says so, or has long stood still without one.
  void serve();
  void stop();  // from any thread

 private:
  struct Connection {
    explicit Connection(Descriptor own) : socket(std::move(own)), channel(socket.get(), socket.get()) {}

    Descriptor socket;
    Channel channel;
    bool wants_the_project = false;
    std::uint64_t updates = 0;
    std::uint64_t receipts = 0;
    std::uint64_t deliveries = 0;
    Clock::time_point last_update;
    Detail detail;
    bool has_waited = false;  // for a receipt, since the last snapshot
    Update known{};           // the counts and stand-ins that the window has
    std::shared_ptr<const live::Snapshot> snapshot;
  };

  void admit(Descriptor socket);
  void talk();
  void take(Letter letter);
  void send_update(bool is_last);
  void dismiss(const std::string& cause);
  void let_go();
  bool is_forsaken();

  live::Run& run_;
  RunSocket socket_;
  Descriptor stopper_;
  std::atomic<bool> is_ending_ = false;
  Intake intake_;
  std::unique_ptr<Connection> connection_;
  Clock::time_point last_wanted_ = Clock::now();

  std::uint64_t window_ = 0;
  std::uint64_t orders_ = 0;          // of that window
  std::uint64_t earlier_orders_ = 0;  // of those before it
  std::uint64_t deliveries_ = 0;
  std::deque<Delivery> unreceipted_;
  live::Watch watch_;
};

}  // namespace ganglion::remote
