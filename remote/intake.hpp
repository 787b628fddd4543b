// Hands the orders that have come to the run. It has a thread of its own, since a project may load data for minutes.
#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>

#include "live/run.hpp"
#include "remote/mirror.hpp"
#include "remote/trays.hpp"

namespace ganglion::remote {

// That of a run from the command line, which no window can change.
struct FixedProject {
  Project project;
  StandIns stand_ins;
};

class Intake {
 public:
  Intake(live::Run& run, const Registry& registry, std::optional<FixedProject> fixed);
  ~Intake() { finish(); }
  Intake(const Intake&) = delete;
  Intake& operator=(const Intake&) = delete;

  void add(SentOrder order);
  void finish();  // waits until the run has them all

  // Adds what the orders have brought about, and returns how many of all that were added are done.
  std::uint64_t collect(Delivery& delivery);

  bool is_fixed() const { return is_fixed_; }
  std::shared_ptr<const StandIns> stand_ins();
  // For a window that has none of its files.
  std::optional<ProjectText> project_text();

 private:
  void work();
  void pass_on(SentOrder& sent);
  std::shared_ptr<const editing::Revision> revision_of(const Parcel& parcel);
  void note_if_edited(const Parcel& parcel);
  void tell(live::Message message);

  live::Run& run_;
  const Registry& registry_;
  const bool is_fixed_;
  Mirror mirror_;  // the thread's own, as are the next two
  std::set<std::string> told_problems_;
  std::weak_ptr<const Model> described_;

  std::mutex mutex_;  // for all below
  std::condition_variable added_;
  std::deque<SentOrder> waiting_;
  bool is_closing_ = false;
  std::uint64_t passed_on_ = 0;
  std::uint64_t done_ = 0;
  std::list<Tray> trays_;
  std::vector<live::Message> messages_;
  std::optional<Project> project_;
  std::shared_ptr<const StandIns> stand_ins_;
  std::thread thread_;
};

}  // namespace ganglion::remote
