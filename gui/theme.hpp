#pragma once

#include <QColor>
#include <QFont>
#include <string>

namespace ganglion::gui {

struct Theme {
  bool is_dark;
  QColor window;
  QColor panel;
  QColor field;
  QColor border;
  QColor text;
  QColor faint;
  QColor accent;
  QColor canvas;
  QColor card;
  QColor wire;
  QColor error;
  QColor warning;

  QColor series(int index) const;
  QColor category(const std::string& name) const;
};

const Theme& theme();
void apply_theme(bool dark);

QColor mix(const QColor& from, const QColor& to, double share);
QColor with_alpha(QColor colour, double alpha);

// In pixels, since what is drawn by hand is laid out in them.
QFont drawing_font(int pixels, QFont::Weight weight = QFont::Normal);
QFont code_font();

}  // namespace ganglion::gui
