// Keeps a live run in step with the document, and hands its snapshots to the widgets.
#pragma once

#include <QObject>
#include <QTimer>

#include "engine/runtime/pace.hpp"
#include "gui/document.hpp"
#include "remote/handover.hpp"
#include "remote/remote_run.hpp"

namespace ganglion::gui {

class Session : public QObject {
  Q_OBJECT

 public:
  explicit Session(Document& document);

  // Keep no reference to it, since another machine's may take its place.
  live::Run& run() { return *run_; }
  const std::shared_ptr<const live::Snapshot>& snapshot() const { return snapshot_; }

  // Snapshots hold what any watcher wants. An empty watch ends one.
  void set_watch(const QObject* watcher, const live::Watch& watch);

  // Null if it runs in this process.
  remote::RemoteRun* remote() { return dynamic_cast<remote::RemoteRun*>(run_.get()); }
  void set_plugins(std::vector<std::string> plugins) { plugins_ = std::move(plugins); }

  // Drops the run for one there, which may be going on already and then brings its project.
  void start_on(remote::Destination destination);
  // Takes the run there, or without a destination to this process. If that fails, it stays.
  void move_to(const std::optional<remote::Destination>& destination);

  bool has_training_to_lose();
  void set_cheap_training(double seconds) { cheap_training_ = seconds; }

  // Waits until the run has stopped, and shows its end.
  void wait();

 Q_SIGNALS:
  void refreshed();
  void told(const ganglion::live::Message& message);
  void busy_changed(bool is_busy);
  void moved();

 private:
  void open(live::Run& run);
  void follow_new_project();
  void replace_run(std::unique_ptr<live::Run> run);
  std::unique_ptr<remote::RemoteRun> connect_to(remote::Destination destination) const;
  void follow_handover();
  void follow_remote();
  void poll();
  bool is_due();
  void plan_next_frame();

  Document& document_;
  std::unique_ptr<live::Run> run_;
  std::optional<remote::Handover> handover_;
  std::vector<std::string> plugins_;
  std::shared_ptr<const remote::StandIns> stand_ins_;  // the last that have come
  bool is_adopting_ = false;                           // the project of a run that is going on
  bool awaits_project_ = false;
  double speed_limit_ = 0;
  std::shared_ptr<const live::Snapshot> snapshot_ = std::make_shared<const live::Snapshot>();
  std::map<const QObject*, live::Watch> watches_;
  live::Watch whole_watch_;
  QTimer timer_;
  double cheap_training_ = 30;  // seconds
  int busy_polls_ = 0;
  double last_thread_time_ = 0;
  double drawing_seconds_ = 0;
  Clock::time_point next_frame_;
};

}  // namespace ganglion::gui
