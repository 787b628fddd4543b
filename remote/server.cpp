#include "remote/server.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>

namespace ganglion::remote {

using namespace std::chrono_literals;

Server::Server(live::Run& run, const Registry& registry, RunSocket socket, std::optional<FixedProject> fixed)
    : run_(run),
      socket_(std::move(socket)),
      stopper_(eventfd(0, EFD_CLOEXEC)),
      intake_(run, registry, std::move(fixed)) {}

Server::~Server() { unlink(socket_.path.c_str()); }

void Server::stop() {
  is_ending_ = true;
  eventfd_write(stopper_.get(), 1);
}

void Server::serve() {
  while (!is_ending_ && !is_forsaken()) {
    std::array<pollfd, 2> waits{{{socket_.listener.get(), POLLIN, 0}, {stopper_.get(), POLLIN, 0}}};
    poll(waits.data(), waits.size(), connection_ ? 0 : 10'000);
    if (waits[0].revents != 0) admit(accept_editor(socket_));
    if (connection_) talk();
  }
  socket_.listener = Descriptor();
  intake_.finish();
  if (!connection_) return;
  send_update(true);
  dismiss("it has reached its end");
}

// Its weights are then in the autosave, and the GPU is free for others.
bool Server::is_forsaken() {
  if (connection_ || intake_.is_fixed() || run_.is_running() || run_.is_busy()) last_wanted_ = Clock::now();
  return Clock::now() - last_wanted_ > (window_ == 0 ? 1min : 60min);
}

void Server::admit(Descriptor socket) {
  if (!socket) return;
  auto connection = std::make_unique<Connection>(std::move(socket));
  Hello hello{};
  try {
    hello = connection->channel.await<Hello>([this, is_late = after(20s)] { return is_ending_ || is_late(); });
  } catch (const LinkLost&) {
    return;  // as after a listing
  } catch (const InputError& error) {
    connection_.swap(connection);
    dismiss(error.what());
    return connection_.swap(connection);
  }
  if (hello.window != window_) {
    if (connection_) dismiss("another window has attached to the run");
    window_ = hello.window;
    earlier_orders_ += std::exchange(orders_, 0);
    deliveries_ = hello.deliveries;
    unreceipted_.clear();
  }
  connection->wants_the_project = hello.wants_the_project;
  connection->deliveries = hello.deliveries;
  connection_ = std::move(connection);
}

void Server::talk() {
  try {
    connection_->channel.link().pump(10ms, socket_.listener.get());
    while (std::optional<Letter> letter = connection_ ? connection_->channel.receive() : std::nullopt)
      take(std::move(*letter));
    if (!connection_) return;
    if (connection_->channel.link().silence() > 60s) throw LinkLost("the window is silent");
    send_update(false);
  } catch (const LinkLost&) {
    let_go();
  } catch (const std::exception& error) {
    dismiss(error.what());
    let_go();
  }
}

void Server::take(Letter letter) {
  if (auto* sent = std::get_if<SentOrder>(&letter)) {
    if (sent->number <= orders_) return;
    if (sent->number != ++orders_) refuse("a message is malformed: an order is missing");
    if (const auto* set = std::get_if<live::order::SetWatch>(&sent->order)) watch_ = set->watch;
    intake_.add(std::move(*sent));
  } else if (const auto* receipt = std::get_if<Receipt>(&letter)) {
    connection_->receipts = receipt->updates;
    std::erase_if(unreceipted_, [&](const Delivery& each) { return each.number <= receipt->deliveries; });
  } else if (const auto* goodbye = std::get_if<Goodbye>(&letter)) {
    is_ending_ = is_ending_ || (goodbye->ends_the_run && !intake_.is_fixed());
    let_go();
  } else {
    refuse("a message is malformed: it is out of turn");
  }
}

// Several updates are on their way at once, so that the link's delay does not set the rate of frames. More than these
// would only wait in its buffers, and make the window late.
void Server::send_update(bool is_last) {
  constexpr std::uint64_t most_on_their_way = 5;
  Connection& to = *connection_;
  const Clock::duration since = Clock::now() - to.last_update;
  const bool has_room =
      is_last || (to.updates - to.receipts < most_on_their_way && (since > 30ms || !run_.is_running()));
  to.has_waited = to.has_waited || to.updates - to.receipts >= most_on_their_way;
  Update update = to.known;
  update.is_from_command_line = intake_.is_fixed();
  if (has_room) {
    Delivery delivery{};
    update.orders_done = std::max(intake_.collect(delivery), earlier_orders_) - earlier_orders_;
    delivery.number = deliveries_ + 1;
    if (!delivery.messages.empty() || !delivery.files.empty()) deliveries_ = unreceipted_.emplace_back(delivery).number;
    update.stand_ins = intake_.stand_ins();
  }
  const bool has_news = to.updates == 0 || update.orders_done != to.known.orders_done ||
                        update.stand_ins != to.known.stand_ins || to.deliveries < deliveries_;
  const std::shared_ptr<const live::Snapshot> snapshot = has_room ? run_.snapshot() : to.snapshot;
  if (!has_news && snapshot == to.snapshot && since < 1s) return;
  to.known = update;
  for (const Delivery& delivery : unreceipted_) {
    if (delivery.number > to.deliveries) update.deliveries.push_back(delivery);
  }
  to.deliveries = deliveries_;
  if (std::exchange(to.snapshot, snapshot) != snapshot) {
    std::tie(update.snapshot, update.drafts) = split_off_drafts(*snapshot, watch_, to.detail.most_levels());
    if (!update.drafts.blocks.empty()) to.detail.note_frame(std::exchange(to.has_waited, false));
  }
  if (std::exchange(to.wants_the_project, false)) update.project = intake_.project_text();
  to.channel.send(std::move(update));
  ++to.updates;
  to.last_update = Clock::now();
}

void Server::dismiss(const std::string& cause) {
  try {
    connection_->channel.send(Dismissal{cause});
    connection_->channel.link().flush(after(3s));
    // Closing with unread bytes would reset the socket, and might lose the last ones.
    for (const auto is_late = after(1s); !is_late();) connection_->channel.link().pump(50ms);
  } catch (const LinkLost&) {
    // Then nobody needs telling.
  }
  connection_.reset();
}

// A run from the command line must not stay paused or slowed by a window that has gone.
void Server::let_go() {
  connection_.reset();
  if (!intake_.is_fixed()) return;
  const auto order = [&](live::Order each) {
    intake_.add({.order = std::move(each)});
    ++earlier_orders_;
  };
  order(live::order::SetWatch{});
  order(live::order::SetSpeedLimit{0});
  order(live::order::RunFor{std::numeric_limits<std::int64_t>::max()});
}

}  // namespace ganglion::remote
