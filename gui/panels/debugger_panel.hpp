// A step as a tree, with its breakpoints and the task that is next.
#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QTreeWidget>

#include "gui/focus.hpp"
#include "gui/session.hpp"

namespace ganglion::gui {

class DebuggerPanel : public QWidget {
 public:
  DebuggerPanel(Document& document, Session& session, Focus& focus, QAction* step_task);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void refresh();
  void rebuild();
  void add_rows(QTreeWidgetItem& parent, const std::vector<live::OutlineRow>& rows);
  void follow(const editing::Moves& moves);

  Session& session_;
  live::Breaks breaks_;
  QComboBox* view_ = new QComboBox;
  QCheckBox* on_nan_ = new QCheckBox("Break on the first NaN or infinity");
  QTreeWidget* tree_ = new QTreeWidget;
  std::shared_ptr<const live::Outline> outline_;
  std::map<live::TaskId, QTreeWidgetItem*> tasks_;
  QTreeWidgetItem* next_ = nullptr;
};

}  // namespace ganglion::gui
