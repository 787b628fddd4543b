// The scores of the last evaluation, and which classes were taken for which.
#pragma once

#include <QLabel>
#include <QScrollArea>

#include "gui/session.hpp"

namespace ganglion::gui {

class EvaluationPanel : public QWidget {
  Q_OBJECT

 public:
  explicit EvaluationPanel(Session& session);

 Q_SIGNALS:
  void evaluated();

 private:
  void follow(const live::Snapshot& snapshot);
  void rebuild();

  std::shared_ptr<const live::Evaluation> evaluation_;
  QLabel* summary_;
  QScrollArea* area_;
};

}  // namespace ganglion::gui
