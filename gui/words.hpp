// Text for widgets. Qt guesses at markup in tips, labels and menus, so whatever a user wrote goes through here.
#pragma once

#include <QString>
#include <string>

class QFont;
class QLabel;
class QWidget;

namespace ganglion::gui {

inline QString qt(const std::string& text) { return QString::fromStdString(text); }

QString as_tip(const QString& text);
QString as_menu_text(QString text);

// Wraps, and never makes its parent wider.
QLabel* plain_label(const QString& text, const char* look = "");

// The style sheet picks a widget's look by this name.
void set_look(QWidget& widget, const char* look);

QString sentence(const std::string& text);
// Cut short where it would wrap into more lines.
QString shortened(const QString& text, const QFont& font, double width, int most_lines);

// "0.0123", "1.2e-07"
QString number_text(double value, int digits = 4);

// "950", "12k", "1.5M"
QString count_text(double count);

// "3.2 µs", "1.4 ms"
QString seconds_text(double seconds);

}  // namespace ganglion::gui
