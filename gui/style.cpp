#include "gui/style.hpp"

#include <QPainter>
#include <QProxyStyle>
#include <QStyleOption>

#include "gui/icons.hpp"
#include "gui/theme.hpp"

namespace ganglion::gui {
namespace {

void draw_box(QPainter& painter, const QRect& rect, const QColor& line, const QColor& fill) {
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(line);
  painter.setBrush(fill);
  painter.drawRoundedRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5), 3.5, 3.5);
  painter.restore();
}

class FlatStyle : public QProxyStyle {
 public:
  FlatStyle() : QProxyStyle("Fusion") {}

  void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
    if (element != PE_IndicatorCheckBox && element != PE_IndicatorItemViewItemCheck)
      return QProxyStyle::drawPrimitive(element, option, painter, widget);
    const bool on = option->state.testFlag(State_On);
    const QColor strong = option->state.testFlag(State_Enabled) ? theme().accent : theme().faint;
    draw_box(*painter, option->rect, on ? strong : mix(theme().border, theme().faint, 0.4),
             on ? strong : theme().field);
    if (on) draw_icon(*painter, Icon::tick, option->rect, theme().field);
  }

  void drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                          const QWidget* widget) const override {
    if (control != CC_ComboBox) return QProxyStyle::drawComplexControl(control, option, painter, widget);
    const QRect& rect = option->rect;
    draw_box(*painter, rect, option->state.testFlag(State_HasFocus) ? theme().accent : theme().border, theme().field);
    draw_icon(*painter, Icon::down, QRectF(rect.right() - 18, rect.center().y() - 6, 14, 14), theme().faint);
  }

  int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                QStyleHintReturn* data) const override {
    switch (hint) {
      // Scrolling through a form must not change its values.
      case SH_ComboBox_AllowWheelScrolling:
      case SH_ComboBox_Popup:
      case SH_UnderlineShortcut:
      case SH_DialogButtonBox_ButtonsHaveIcons: return 0;
      default: return QProxyStyle::styleHint(hint, option, widget, data);
    }
  }
};

}  // namespace

QStyle* make_style() { return new FlatStyle; }

}  // namespace ganglion::gui
