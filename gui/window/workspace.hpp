// The page on which a project is edited: the canvas, the observers around it, and the panels at its side.
#pragma once

#include <QMainWindow>
#include <QSplitter>
#include <QTabWidget>

#include "gui/canvas/canvas_page.hpp"
#include "gui/panels/problem_list.hpp"
#include "gui/window/run_bar.hpp"

namespace ganglion::gui {

class CodePane;
class ObserverDocks;

class Workspace : public QSplitter {
 public:
  Workspace(Document& document, Session& session, Focus& focus, RunBar& run_bar);

  CanvasPage& canvas_page() { return *page_; }

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void add_tools(Session& session, Focus& focus, RunBar& run_bar);
  void add_code_pane(Focus& focus);
  void add_evaluation(Session& session, Focus& focus);
  void make_room_for_code();
  void add_reports(Session& session, RunBar& run_bar);
  void show_problems();

  Document& document_;
  CanvasPage* page_;
  ObserverDocks* docks_;
  QTabWidget* tools_ = new QTabWidget;
  CodePane* code_;
  bool prefers_code_ = false;  // to the inspector, for a node with equations
  bool has_room_for_code_ = false;
  QTabWidget* reports_ = new QTabWidget;
  ProblemList* problems_;
  MessageList* log_;
};

}  // namespace ganglion::gui
