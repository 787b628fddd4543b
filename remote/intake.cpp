#include "remote/intake.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "engine/project/expansion.hpp"
#include "remote/sockets.hpp"

namespace ganglion::remote {

Intake::Intake(live::Run& run, const Registry& registry, std::optional<FixedProject> fixed)
    : run_(run), registry_(registry), is_fixed_(fixed.has_value()) {
  if (!fixed) return;
  project_ = std::move(fixed->project);
  stand_ins_ = std::make_shared<const StandIns>(std::move(fixed->stand_ins));
}

void Intake::finish() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  added_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Intake::add(SentOrder order) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(order));
  if (!thread_.joinable()) thread_ = std::thread([this] { work(); });
  added_.notify_one();
}

std::uint64_t Intake::collect(Delivery& delivery) {
  const std::scoped_lock lock(mutex_);
  const bool is_idle = !run_.is_busy();
  if (is_idle) done_ = passed_on_;
  // That a file is saved is told only along with the file.
  if (!is_idle && !trays_.empty()) return done_;
  std::ranges::move(run_.take_messages(), std::back_inserter(messages_));
  for (const Tray& tray : std::exchange(trays_, {})) {
    std::ranges::move(tray.written_files(), std::back_inserter(delivery.files));
    for (live::Message& message : messages_) message.text = tray.with_window_paths(std::move(message.text));
  }
  for (live::Message& message : std::exchange(messages_, {})) {
    message.text = without_mirror(message.text);
    delivery.messages.push_back(std::move(message));
  }
  return done_;
}

std::shared_ptr<const StandIns> Intake::stand_ins() {
  const std::scoped_lock lock(mutex_);
  return stand_ins_;
}

std::optional<ProjectText> Intake::project_text() {
  const std::scoped_lock lock(mutex_);
  if (!project_) return std::nullopt;
  Diagnostics found(project_->path().string());
  const Expansion expansion = expand_project(*project_, registry_, found);
  const std::string path = std::filesystem::absolute(project_->path()).string();
  Project project = *project_;
  // The command line pays no heed to it.
  if (yaml::Value* layout = project.node_at("").find("editor"); layout != nullptr && is_fixed_)
    layout->erase("speed_limit");
  return ProjectText{without_mirror(path),
                     found.files().size() > 1 ? yaml::to_block_text(expansion.plain()) : project.text()};
}

void Intake::tell(live::Message message) {
  const std::scoped_lock lock(mutex_);
  messages_.push_back(std::move(message));
}

void Intake::work() {
  for (std::unique_lock lock(mutex_);; ++passed_on_) {
    added_.wait(lock, [this] { return is_closing_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    SentOrder sent = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    try {
      pass_on(sent);
    } catch (const std::exception& error) {
      tell({live::Message::Kind::error, error.what()});
    }
    lock.lock();
  }
}

void Intake::pass_on(SentOrder& sent) {
  if (std::shared_ptr<const editing::Revision>* revision = revision_in(sent.order)) {
    const bool opens = std::holds_alternative<live::order::Open>(sent.order);
    if (!sent.project && !opens) refuse("a message is malformed: an order lacks its project");
    if (is_fixed_) return sent.project ? note_if_edited(*sent.project) : void();
    if (opens) told_problems_.clear();
    if (sent.project) *revision = revision_of(*sent.project);
  }
  std::list<Tray> tray;
  if (!files_to_read(sent.order).empty() || !files_to_write(sent.order).empty())
    tray.emplace_back(runs_folder() / fmt::format("tray-{}-{}", getpid(), passed_on_), sent);
  // Together, or `collect` could find the run idle and the tray still empty.
  const std::scoped_lock lock(mutex_);
  trays_.splice(trays_.end(), tray);
  run_.send(std::move(sent.order));
}

std::shared_ptr<const editing::Revision> Intake::revision_of(const Parcel& parcel) {
  std::shared_ptr<const editing::Revision> revision = mirror_.unpack(parcel, registry_);
  // The window lists a project's errors itself, but it cannot know which files are here.
  std::set<std::string> problems;
  for (const Diagnostic& problem : revision->problems) {
    const Node* node = revision->find_node(problem.node);
    const bool may_read_files = node == nullptr || node->type == nullptr ||
                                std::ranges::any_of(node->type->properties, [&](const Property& property) {
                                  return property.type == PropertyType::path && node->properties.has(property.name);
                                });
    if (problem.severity != Severity::error || (parcel.has_errors && !may_read_files)) continue;
    if (problems.insert(problem.cause).second && !told_problems_.contains(problem.cause))
      tell({live::Message::Kind::error, "On the run's machine: " + problem.cause, problem.node});
  }
  told_problems_ = std::move(problems);
  const bool is_new = std::exchange(described_, revision->model).lock() != revision->model;
  auto stand_ins = is_new ? std::make_shared<const StandIns>(stand_ins_for(*revision->model)) : nullptr;
  const std::scoped_lock lock(mutex_);
  project_ = Project::from_text(parcel.text, revision->project.path());
  if (stand_ins) stand_ins_ = std::move(stand_ins);
  return revision;
}

// Moving nodes and opening observers are the window's own business.
void Intake::note_if_edited(const Parcel& parcel) {
  if (editing::differ_only_in_layout(Project::from_text(parcel.text, ""), Project::from_text(project_text()->text, "")))
    return;
  refuse("this run was started from the command line, so it goes on with its own project");
}

}  // namespace ganglion::remote
