// One entry of `editor.observers` on the screen.
#pragma once

#include <QDockWidget>
#include <QStackedWidget>

#include "gui/observers/observer_widget.hpp"
#include "gui/recording/recorder.hpp"
#include "gui/session.hpp"

namespace ganglion::gui {

class ObserverDock : public QDockWidget {
 public:
  ObserverDock(Document& document, Session& session, const std::string& name);

  const std::string& name() const { return name_; }
  live::Watch watch() const { return sight_.watch(false); }
  const Observer& observer() const { return sight_.observer; }
  void describe(const yaml::Value& description);
  void refresh();
  Recorder& recorder() { return *recorder_; }

 protected:
  void paintEvent(QPaintEvent* event) override;
  void closeEvent(QCloseEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;

 private:
  void show_menu(QPoint place);
  void show_settings(QPoint place);
  void rename();
  std::filesystem::path proposed_file(const QString& suffix) const;
  void export_as(const QString& suffix);

  Document& document_;
  Session& session_;
  std::string name_;
  yaml::Value description_;
  Sight sight_;
  QStackedWidget* pages_ = new QStackedWidget;
  ObserverWidget* painted_ = new PaintedObserver;
  Recorder* recorder_;
  ObserverWidget* own_ = nullptr;  // of a kind that does not paint
};

}  // namespace ganglion::gui
