// Wrapped lines of plain text, each of which may lead to a node: the problems, and the log.
#pragma once

#include <QListWidget>

#include "gui/focus.hpp"
#include "live/snapshot.hpp"

namespace ganglion::gui {

class MessageList : public QListWidget {
 public:
  MessageList(Focus& focus, QString when_empty);

  void add(const live::Message& message);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  QString when_empty_;
};

}  // namespace ganglion::gui
