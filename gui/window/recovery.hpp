// Keeps a copy of unsaved changes, which only a crash leaves behind.
#pragma once

#include <QLockFile>
#include <QTimer>

#include "gui/document.hpp"

namespace ganglion::gui {

class Recovery : public QObject {
 public:
  explicit Recovery(Document& document);
  ~Recovery() override;
  Recovery(const Recovery&) = delete;
  Recovery& operator=(const Recovery&) = delete;

  // Asks about each copy that no running editor owns, until one is taken. Returns whether one was.
  bool offer(QWidget* parent);

 private:
  void keep_copy();
  void restore(const QJsonObject& copy);

  Document& document_;
  QString file_;
  QLockFile lock_;
  QTimer timer_;
};

}  // namespace ganglion::gui
