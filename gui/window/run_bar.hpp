// Everything that drives the simulation: its actions, the device, the speed limit and the counters.
#pragma once

#include <QComboBox>
#include <QLabel>
#include <QToolBar>

#include "gui/session.hpp"
#include "gui/window/timeline_bar.hpp"

namespace ganglion::gui {

class RunBar : public QToolBar {
  Q_OBJECT

 public:
  RunBar(Document& document, Session& session);

  // With null for a separator.
  const QList<QAction*>& menu_actions() const { return menu_actions_; }
  QAction* step_task_action() const { return step_task_; }
  QAction* profile_action() const { return profile_; }
  // It stands apart, below the observers.
  TimelineBar* timeline() const { return timeline_; }
  void choose_device(std::optional<DeviceKind> device);
  // Takes in what is being typed, and complains if the project has errors.
  bool may_run();

 Q_SIGNALS:
  void blocked_by_errors();
  void attach_asked();

 private:
  // Its action does nothing but complain while the project has errors.
  QAction* guarded(const QString& text, const QList<QKeySequence>& shortcuts, const std::function<void()>& act);
  void make_actions();
  void add_choices();
  void ask_for_checkpoint(const QString& title, void (live::Run::*take)(std::filesystem::path));
  void list_devices();
  void choose_in_devices(int index);
  void show_device(std::optional<DeviceKind> device);
  void follow_document();
  void refresh();

  Document& document_;
  Session& session_;
  TimelineBar* timeline_ = new TimelineBar(document_, session_);
  QList<QAction*> menu_actions_;
  QAction* run_ = nullptr;
  QAction* run_to_end_ = nullptr;
  QAction* step_task_ = nullptr;
  QAction* profile_ = nullptr;
  QComboBox* device_ = new QComboBox;
  QComboBox* speed_ = new QComboBox;
  QLabel* state_ = new QLabel;
  QLabel* counters_ = new QLabel;
  bool is_busy_ = false;
  bool shows_running_ = false;
};

}  // namespace ganglion::gui
