// The comment at the top of a project, in a strip above the canvas.
#pragma once

#include <QBoxLayout>
#include <QLabel>
#include <QScrollArea>
#include <QToolButton>

#include "gui/document.hpp"

namespace ganglion::gui {

class Instructions : public QWidget {
 public:
  explicit Instructions(Document& document);

  // Checked while the strip shows.
  QAction* toggle_action() const { return toggle_; }

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void refresh();
  void fit_height();

  Document& document_;
  QLabel* label_;
  QScrollArea* area_;
  QBoxLayout* text_and_link_ = new QHBoxLayout;
  QToolButton* commands_ = new QToolButton;
  QAction* toggle_;
  bool shows_commands_ = false;
};

}  // namespace ganglion::gui
