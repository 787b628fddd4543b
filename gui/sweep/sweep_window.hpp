// Starts a sweep of the project as it stands, shows its ranking as it runs, and opens a member.
#pragma once

#include <QDialog>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTreeWidget>

#include "gui/sweep/sweep_curves.hpp"
#include "gui/sweep/sweep_form.hpp"
#include "gui/window/project_files.hpp"

namespace ganglion::gui {

class SweepWindow : public QDialog {
 public:
  SweepWindow(QWidget& owner, Document& document, Session& session, ProjectFiles& files);

  // It shows the window.
  QAction* action() { return action_; }
  const SweepProcess& process() const { return process_; }
  void set_plugins(const QStringList& plugins);

 protected:
  void closeEvent(QCloseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  QLayout* make_results();
  void start();
  void refresh();
  void show_ranking();
  QString state_text() const;
  void open_member();

  Document& document_;
  Session& session_;
  ProjectFiles& files_;
  QAction* action_;
  QStringList plugin_options_;
  QString refusal_;
  int chosen_member_ = 0;
  SweepProcess process_{[this] { refresh(); }};
  SweepForm* form_ = new SweepForm;
  SweepCurves* curves_ = new SweepCurves(process_.standings());
  QTreeWidget* ranking_ = new QTreeWidget;
  QLabel* state_;
  QPlainTextEdit* notes_ = new QPlainTextEdit;
  QPushButton* start_ = new QPushButton;
  QPushButton* open_ = new QPushButton("Open the member");
};

}  // namespace ganglion::gui
