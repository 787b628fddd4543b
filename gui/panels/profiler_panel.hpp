// The time that each task takes.
#pragma once

#include <QCheckBox>
#include <QLabel>
#include <QTreeWidget>

#include "gui/focus.hpp"
#include "gui/session.hpp"

namespace ganglion::gui {

class ProfilerPanel : public QWidget {
  Q_OBJECT

 public:
  ProfilerPanel(Session& session, Focus& focus, QAction* measure);

 Q_SIGNALS:
  // Null for no heat on the graph.
  void heat_changed(const std::shared_ptr<const ganglion::live::Profile>& profile);

 private:
  void rebuild();

  std::shared_ptr<const live::Profile> profile_;
  QCheckBox* shows_heat_ = new QCheckBox("Heat on the graph");
  QLabel* summary_;
  QTreeWidget* table_ = new QTreeWidget;
};

}  // namespace ganglion::gui
