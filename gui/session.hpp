// Keeps a live run in step with the document, and hands its snapshots to the widgets.
#pragma once

#include <QObject>
#include <QTimer>

#include "engine/runtime/pace.hpp"
#include "gui/document.hpp"
#include "live/run.hpp"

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

  bool has_training_to_lose() { return run_->snapshot()->unsaved_training > cheap_training_; }
  void set_cheap_training(double seconds) { cheap_training_ = seconds; }

  // Waits until the run has stopped, and shows its end.
  void wait();

 Q_SIGNALS:
  void refreshed();
  void told(const ganglion::live::Message& message);
  void busy_changed(bool is_busy);

 private:
  void poll();
  bool is_due();
  void plan_next_frame();

  Document& document_;
  std::unique_ptr<live::Run> run_;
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
