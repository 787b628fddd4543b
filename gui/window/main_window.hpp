#pragma once

#include <QMainWindow>
#include <QStackedWidget>

#include "gui/sweep/sweep_window.hpp"
#include "gui/window/project_files.hpp"
#include "gui/window/recovery.hpp"
#include "gui/window/workspace.hpp"

namespace ganglion::gui {

// The user's choice, or else dark.
bool prefers_dark_theme();

class MainWindow : public QMainWindow {
 public:
  // The registry must outlive it.
  explicit MainWindow(const Registry& registry);
  ~MainWindow() override;
  MainWindow(const MainWindow&) = delete;
  MainWindow& operator=(const MainWindow&) = delete;

  Document& document() { return document_; }
  Focus& focus() { return focus_; }
  Session& session() { return session_; }
  ProjectFiles& files() { return files_; }
  Recovery& recovery() { return recovery_; }
  SweepWindow& sweep() { return sweep_; }
  RunBar& run_bar() { return *run_bar_; }
  Canvas& canvas() { return workspace_->canvas_page().canvas(); }

  // The size and place that it last had, as far as they fit the screen.
  void restore_geometry();

 protected:
  void closeEvent(QCloseEvent* event) override;
  void changeEvent(QEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  QMenu* add_menu(const QString& title, const QList<QAction*>& actions);
  void add_file_menu();
  QList<QAction*> starting_actions();
  void add_other_menus();
  void attach();
  void show_page(QWidget* page);
  void show_title();

  Document document_;
  Focus focus_{document_};
  Session session_{document_};
  ProjectFiles files_{*this, document_, session_};
  Recovery recovery_{document_};
  SweepWindow sweep_{*this, document_, session_, files_};
  QStackedWidget* pages_ = new QStackedWidget;
  RunBar* run_bar_;
  Workspace* workspace_;
  QWidget* welcome_;
  QList<QAction*> project_actions_;  // of no use on the welcome page
};

}  // namespace ganglion::gui
