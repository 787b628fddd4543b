// A popup in which the text of a note or the title of a frame is typed.
#pragma once

#include <QWidget>
#include <functional>

namespace ganglion::gui {

// Enter, or a click elsewhere, calls `then` with the text. Esc does not.
void ask_for_text(QWidget* parent, QPoint corner, const QString& text, bool has_lines,
                  std::function<void(const QString&)> then);

}  // namespace ganglion::gui
