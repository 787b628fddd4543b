#include "remote/handover.hpp"

#include <cstdlib>

#include "base/files.hpp"

namespace ganglion::remote {

Handover::Handover(live::Run& from, std::unique_ptr<live::Run> to, bool carries_state,
                   std::function<void(live::Run&)> open)
    : from_(from), to_(std::move(to)), carries_state_(carries_state), open_(std::move(open)) {}

Handover::~Handover() {
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
}

Handover::Stage Handover::advance(std::vector<live::Message>& messages) {
  using enum live::Message::Kind;
  // Asked first, so that the messages of the finished orders are all there.
  const bool is_busy = to_->is_busy() || (carries_state_ && from_.is_busy());
  std::string cause;
  for (live::Run* run : {&from_, to_.get()}) {
    for (live::Message& message : run->take_messages()) {
      if (message.kind != error || (run == &from_ && stage_ != Stage::saving)) {
        messages.push_back(std::move(message));
      } else if (cause.empty()) {
        cause = message.text;
      }
    }
  }
  if (!cause.empty()) {
    messages.push_back({error, "The run stays where it is. " + cause});
    if (was_running_) from_.run();
    return stage_ = Stage::failed;
  }
  if (is_busy) return stage_;
  if (stage_ == Stage::resuming) {
    if (was_running_) to_->run();
    return stage_ = Stage::done;
  }
  // Loaded weights leave a moment on the timeline.
  const std::shared_ptr<const live::Snapshot> now = from_.snapshot();
  const bool has_a_past = now->is_running || now->steps > 0 || !now->timeline.moments.empty();
  stage_ == Stage::connecting&& carries_state_&& has_a_past ? start_saving() : start_resuming();
  return stage_;
}

void Handover::start_saving() {
  std::string folder = (std::filesystem::temp_directory_path() / "ganglion-XXXXXX").string();
  if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error("cannot make a temporary folder: " + last_error());
  folder_ = folder;
  was_running_ = from_.will_run();
  from_.pause();
  from_.send(live::order::SaveCheckpoint{.file = {folder_ / "run.safetensors"}, .is_temporary = true});
  stage_ = Stage::saving;
}

void Handover::start_resuming() {
  open_(*to_);
  if (!folder_.empty()) {
    const std::shared_ptr<const live::Snapshot> last = from_.snapshot();
    to_->send(live::order::TakeOver{
        {folder_ / "run.safetensors"}, {last->histories, last->validations}, last->unsaved_training});
  }
  stage_ = Stage::resuming;
}

}  // namespace ganglion::remote
