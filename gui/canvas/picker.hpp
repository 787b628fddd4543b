// A popup list that narrows as the user types.
#pragma once

#include <QColor>
#include <QWidget>
#include <functional>
#include <vector>

namespace ganglion::gui {

struct Choice {
  QString title;
  QString tag;  // at its right
  QString detail;
  QColor colour;
  std::function<void()> take;
  QString keywords;  // by which it is found too, after those that show what was typed
};

void show_picker(QWidget* parent, QPoint corner, const QString& prompt, std::vector<Choice> choices);

}  // namespace ganglion::gui
