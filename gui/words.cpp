#include "gui/words.hpp"

#include <QLabel>
#include <QStyle>
#include <cmath>

namespace ganglion::gui {

QString as_tip(const QString& text) {
  return text.isEmpty() ? text : "<qt>" + text.toHtmlEscaped().replace('\n', "<br>") + "</qt>";
}

QString as_menu_text(QString text) { return text.replace('&', "&&"); }

QLabel* plain_label(const QString& text, const char* look) {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  label->setWordWrap(true);
  label->setMinimumWidth(1);
  label->setIndent(0);
  set_look(*label, look);
  return label;
}

void set_look(QWidget& widget, const char* look) {
  if (widget.property("look").toString() == look) return;
  widget.setProperty("look", look);
  widget.style()->unpolish(&widget);
  widget.style()->polish(&widget);
}

QString sentence(const std::string& text) {
  QString result = qt(text);
  const bool starts_with_a_name = text.find_first_of("./_:") < text.find(' ');
  if (!result.isEmpty() && !starts_with_a_name) result[0] = result[0].toUpper();
  return result;
}

QString shortened(const QString& text, const QFont& font, double width, int most_lines) {
  const QFontMetricsF metrics(font);
  const auto fits = [&](const QString& each) {
    const QRectF needed = metrics.boundingRect({0, 0, width, 10'000}, Qt::TextWordWrap, each);
    return needed.height() < (most_lines + 0.5) * metrics.lineSpacing() && needed.width() <= width;
  };
  QString shown = text.left(static_cast<int>(most_lines * width / 4));
  if (shown == text && fits(text)) return text;
  while (!shown.isEmpty() && !fits(shown + "…")) shown.chop(4);
  return shown.trimmed() + "…";
}

QString number_text(double value, int digits) { return QString::number(value == 0 ? 0 : value, 'g', digits); }

QString count_text(double count) {
  for (const auto& [size, letter] : {std::pair{1e9, "G"}, {1e6, "M"}, {1e3, "k"}}) {
    if (std::abs(count) >= size) return number_text(count / size) + letter;
  }
  return number_text(count);
}

QString seconds_text(double seconds) {
  const auto& [size, unit] = seconds >= 1      ? std::pair{1.0, " s"}
                             : seconds >= 1e-3 ? std::pair{1e-3, " ms"}
                                               : std::pair{1e-6, " µs"};
  const double value = seconds / size;
  return QString::number(value, 'f', value < 1 ? 2 : value < 100 ? 1 : 0) + unit;
}

}  // namespace ganglion::gui
