#include "remote/remote_run.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <random>

#include "base/text.hpp"
#include "remote/trays.hpp"

namespace ganglion::remote {

using namespace std::chrono_literals;
using MessageKind = live::Message::Kind;

RemoteRun::RemoteRun(Destination destination)
    : destination_(std::move(destination)),
      window_(std::uint64_t{std::random_device()()} << 32U | std::random_device()() | 1U),
      packer_(destination_.place.folder, destination_.wants_the_project),
      waker_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      thread_([this] { work(); }) {}

RemoteRun::~RemoteRun() {
  is_closing_ = true;
  eventfd_write(waker_.get(), 1);
  changed_.notify_all();
  thread_.join();
}

void RemoteRun::send(live::Order order) {
  auto sent = std::make_shared<SentOrder>(SentOrder{.order = std::move(order)});
  try {
    const bool is_a_setting = std::holds_alternative<live::order::SetWatch>(sent->order) ||
                              std::holds_alternative<live::order::SetSpeedLimit>(sent->order) ||
                              std::holds_alternative<live::order::Revise>(sent->order);
    if (state() == State::lost && is_a_setting) return;
    if (state() == State::lost) refuse("there is no run on {} any more. Choose a device.", place().name());
    if (const auto* revision = revision_in(sent->order); revision != nullptr && *revision)
      sent->project = packer_.pack(**revision, std::holds_alternative<live::order::Open>(sent->order));
    sent->files = read_files_of(sent->order);
  } catch (const std::exception& error) {
    const std::scoped_lock lock(mutex_);
    return messages_.push_back({MessageKind::error, error.what()});
  }
  const std::scoped_lock lock(mutex_);
  if (const std::optional<bool> runs = live::starts_the_run(sent->order)) ordered_to_run_ = runs;
  sent->number = ++orders_;
  undone_.push_back(std::move(sent));
  eventfd_write(waker_.get(), 1);
}

std::shared_ptr<const live::Snapshot> RemoteRun::snapshot() {
  const std::scoped_lock lock(mutex_);
  return snapshot_;
}

std::vector<live::Message> RemoteRun::take_messages() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(messages_, {});
}

bool RemoteRun::is_busy() {
  const std::scoped_lock lock(mutex_);
  return state_ == State::connecting || (state_ != State::lost && !undone_.empty());
}

bool RemoteRun::is_running() { return snapshot()->is_running; }

bool RemoteRun::will_run() {
  const std::scoped_lock lock(mutex_);
  return state_ != State::lost && ordered_to_run_.value_or(snapshot_->is_running);
}

bool RemoteRun::is_settled() const {
  if (state_ == State::reconnecting) return Clock::now() - dropped_at_ > 15s;
  return state_ == State::lost || (state_ == State::connected && undone_.empty() && !snapshot_->is_running);
}

void RemoteRun::wait() {
  std::unique_lock lock(mutex_);
  while (!is_settled()) changed_.wait_for(lock, 1s);
}

RemoteRun::State RemoteRun::state() {
  const std::scoped_lock lock(mutex_);
  return state_;
}

std::string RemoteRun::name() {
  const std::scoped_lock lock(mutex_);
  return name_;
}

bool RemoteRun::is_from_command_line() {
  const std::scoped_lock lock(mutex_);
  return is_from_command_line_;
}

std::shared_ptr<const StandIns> RemoteRun::stand_ins() {
  const std::scoped_lock lock(mutex_);
  return stand_ins_;
}

std::optional<ProjectText> RemoteRun::take_project() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(project_, std::nullopt);
}

bool RemoteRun::awaits_files() {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(undone_, [](const auto& sent) { return !files_to_write(sent->order).empty(); });
}

void RemoteRun::change_to(State state, live::Message message) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(state_, state) == state) return;
  dropped_at_ = Clock::now();
  messages_.push_back(std::move(message));
  if (state == State::lost) {
    auto last = std::make_shared<live::Snapshot>(*snapshot_);
    last->is_running = false;
    last->unsaved_training = 0;  // nothing here could save it
    snapshot_ = std::move(last);
  }
  changed_.notify_all();
}

void RemoteRun::work() {
  for (Clock::duration rest = 100ms; !is_closing_; rest = std::min<Clock::duration>(2 * rest, 10s)) {
    std::optional<Tunnel> tunnel;
    const auto fail = [&](const std::string& cause) {
      const char* form = state() == State::connecting ? "Cannot use {}: {}" : "The run on {} is no longer attached: {}";
      change_to(State::lost, {MessageKind::error, fmt::format(fmt::runtime(form), place().name(), cause)});
    };
    try {
      return connect(tunnel.emplace(place().host));
    } catch (const LinkLost& loss) {
      const std::string said = tunnel->cause_of_its_end();
      const std::string cause = said.empty() ? loss.what() : said;
      if (name().empty()) return fail(cause);
      if (state() == State::connected) rest = 100ms;
      change_to(State::reconnecting,
                {MessageKind::warning, fmt::format("The link to {} has dropped ({}). The run goes on, and the editor "
                                                   "keeps trying to attach again.",
                                                   place().name(), cause)});
    } catch (const std::exception& error) {
      return fail(error.what());
    }
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, rest, [this] { return is_closing_.load(); });
  }
}

void RemoteRun::connect(Tunnel& tunnel) {
  // ssh may be asking for a password.
  const auto gives_up = [this, is_late = after(180s)] { return is_closing_ || is_late(); };
  Channel gateway(tunnel.stream(), tunnel.stream());
  const bool is_first = name().empty();
  const bool starts = is_first && !destination_.run;
  gateway.send(Request{starts,
                       starts     ? destination_.project
                       : is_first ? *destination_.run
                                  : name(),
                       place().folder, destination_.plugins});
  const auto reply = gateway.await<Reply>(gives_up);
  if (reply.run.empty()) refuse("{}", reply.refusal);
  {
    const std::scoped_lock lock(mutex_);
    name_ = reply.run;
    if (starts && !reply.other_runs.empty()) {
      messages_.push_back({MessageKind::note, fmt::format("Other runs of yours on {}, to which you can attach: {}",
                                                          place().name(), list_text(reply.other_runs))});
    }
  }
  Channel channel(tunnel.stream(), tunnel.stream());
  channel.send(Hello{window_, deliveries_, destination_.wants_the_project && !has_the_project_});
  talk(channel);
  channel.send(Goodbye{ends_the_run_});
  channel.link().flush(after(5s));
  // The run closes the link once it has the word, which ending ssh before then could lose.
  for (const auto is_late = after(3s); !is_late();) channel.link().pump(50ms);
}

// Orders that the run has already are dropped there.
void RemoteRun::talk(Channel& channel) {
  std::uint64_t sent = 0;
  Receipt receipt{};
  for (Clock::time_point last_receipt; !is_closing_ || awaits_files();) {
    std::unique_lock lock(mutex_);
    const std::deque<std::shared_ptr<SentOrder>> orders = undone_;
    lock.unlock();
    for (const std::shared_ptr<SentOrder>& order : orders) {
      if (order->number > sent) channel.send(*order);
      sent = std::max(sent, order->number);
    }
    channel.link().pump(500ms, waker_.get());
    eventfd_t ignored = 0;
    eventfd_read(waker_.get(), &ignored);
    const std::uint64_t before = receipt.updates;
    for (std::optional<Letter> letter; (letter = channel.receive()); ++receipt.updates) {
      if (const auto* dismissal = std::get_if<Dismissal>(&*letter)) refuse("{}", dismissal->cause);
      if (!std::holds_alternative<Update>(*letter)) refuse("a message is malformed: it is out of turn");
      take(std::get<Update>(std::move(*letter)));
    }
    if (channel.link().silence() > 30s) throw LinkLost("it has been silent for 30 seconds");
    if (receipt.updates == before && Clock::now() - last_receipt < 5s) continue;
    receipt.deliveries = deliveries_;
    channel.send(receipt);
    last_receipt = Clock::now();
  }
}

void RemoteRun::take(Update update) {
  for (Delivery& delivery : update.deliveries) deliver(std::move(delivery));
  if (update.snapshot) {
    add_drafts(update.drafts, *update.snapshot);
    if (!place().host.empty() && !update.snapshot->device.empty()) update.snapshot->device += " of " + place().host;
    update.snapshot->uses_every_core = update.snapshot->uses_every_core && place().host.empty();
  }
  {
    const std::scoped_lock lock(mutex_);
    if (update.snapshot) {
      if (update.snapshot->steps == 0) unsaved_training_ = 0;
      update.snapshot->unsaved_training += unsaved_training_;
      snapshot_ = std::make_shared<const live::Snapshot>(std::move(*update.snapshot));
    }
    std::erase_if(undone_, [&](const auto& sent) { return sent->number <= update.orders_done; });
    if (undone_.empty()) ordered_to_run_.reset();
    is_from_command_line_ = update.is_from_command_line;
    stand_ins_ = std::move(update.stand_ins);
    if (update.project) project_ = std::move(update.project);
    has_the_project_ = true;
  }
  change_to(State::connected, {state() == State::connecting ? MessageKind::note : MessageKind::result,
                               fmt::format("Attached to the run '{}' on {}", name(), place().name())});
  changed_.notify_all();
}

// A file is written only where one of this window's own orders says.
void RemoteRun::deliver(Delivery delivery) {
  if (delivery.number <= deliveries_) return;
  deliveries_ = delivery.number;
  for (const WrittenFile& file : delivery.files) {
    std::unique_lock lock(mutex_);
    const auto found = std::ranges::find(undone_, file.order, &SentOrder::number);
    if (found == undone_.end() || file.index >= files_to_write((*found)->order).size()) continue;
    live::Order order = (*found)->order;
    const double training = snapshot_->unsaved_training;
    lock.unlock();
    bool is_written = true;
    try {
      for (std::string& note : write_result(order, files_to_write(order)[file.index]->path, file.content))
        delivery.messages.push_back({MessageKind::warning, std::move(note)});
    } catch (const std::exception& error) {
      std::erase_if(delivery.messages, [](const live::Message& each) { return each.kind == MessageKind::result; });
      delivery.messages.push_back({MessageKind::error, error.what()});
      is_written = false;
    }
    lock.lock();
    const auto* save = std::get_if<live::order::SaveCheckpoint>(&order);
    if (save != nullptr && !save->is_temporary) unsaved_training_ = is_written ? 0 : training;
  }
  const std::scoped_lock lock(mutex_);
  std::ranges::move(delivery.messages, std::back_inserter(messages_));
}

}  // namespace ganglion::remote
