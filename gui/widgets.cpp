#include "gui/widgets.hpp"

#include <QAction>
#include <QApplication>
#include <QGuiApplication>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMenu>
#include <QPainter>
#include <QScreen>

#include "gui/dialogs.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {

ElidedLabel::ElidedLabel(QString text, bool is_strong) : text_(std::move(text)) {
  setFont(drawing_font(13, is_strong ? QFont::DemiBold : QFont::Normal));
  setMinimumHeight(20);
}

void ElidedLabel::set_text(QString text) {
  text_ = std::move(text);
  updateGeometry();
  update();
}

QSize ElidedLabel::sizeHint() const { return {fontMetrics().horizontalAdvance(text_) + 2, 20}; }

void ElidedLabel::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setPen(theme().text);
  painter.drawText(rect(), Qt::AlignVCenter, fontMetrics().elidedText(text_, Qt::ElideRight, width()));
}

QMenu* make_popup_menu(QWidget* parent) {
  auto* menu = new QMenu(parent);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  return menu;
}

QToolButton* small_button(Icon which, const QString& tip) {
  auto* button = new QToolButton;
  button->setIcon(icon(which, []() -> const QColor& { return theme().faint; }));
  button->setIconSize({15, 15});
  button->setToolTip(tip);
  button->setAccessibleName(tip);
  button->setObjectName(tip);
  button->setFocusPolicy(Qt::NoFocus);
  set_look(*button, "small");
  return button;
}

QToolButton* button_for(QAction* action, Qt::ToolButtonStyle style) {
  auto* button = new QToolButton;
  button->setDefaultAction(action);
  button->setToolButtonStyle(style);
  button->setIconSize({16, 16});
  button->setFocusPolicy(Qt::NoFocus);
  return button;
}

QAction* make_action(QObject* owner, const QString& text, const QList<QKeySequence>& shortcuts,
                     const std::function<void()>& act) {
  auto* action = new QAction(text, owner);
  action->setObjectName(action->iconText());
  action->setShortcuts(shortcuts);
  action->setIconVisibleInMenu(false);
  action->setShortcutVisibleInContextMenu(true);
  if (!shortcuts.isEmpty())
    action->setToolTip(action->iconText() + " (" + shortcuts[0].toString(QKeySequence::NativeText) + ")");
  QObject::connect(action, &QAction::triggered, owner,
                   [act] { attempt(QApplication::activeWindow(), "That did not work", act); });
  return action;
}

QBoxLayout* lay_out_panel(QWidget& widget, QBoxLayout::Direction direction, const QMargins& margins, int spacing) {
  widget.setAttribute(Qt::WA_StyledBackground);
  set_look(widget, "panel");
  auto* layout = new QBoxLayout(direction, &widget);
  layout->setContentsMargins(margins);
  layout->setSpacing(spacing);
  return layout;
}

QScrollArea* upright_scroll_area() {
  auto* area = new QScrollArea;
  area->setWidgetResizable(true);
  area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  return area;
}

void silence(QWidget& widget) {
  for (QObject* field : widget.findChildren<QLineEdit*>()) field->blockSignals(true);
}

void commit_typing() {
  if (auto* field = qobject_cast<QLineEdit*>(QApplication::focusWidget())) Q_EMIT field->editingFinished();
}

bool is_redo_key(const QKeyEvent& key) {
  return key.keyCombination() == (Qt::CTRL | Qt::Key_Y) || key.keyCombination() == (Qt::CTRL | Qt::SHIFT | Qt::Key_Z);
}

bool settle_undo_key(QEvent& event, bool can_undo, bool can_redo) {
  if (event.type() != QEvent::ShortcutOverride) return false;
  const auto& key = static_cast<const QKeyEvent&>(event);
  if (!key.matches(QKeySequence::Undo) && !is_redo_key(key)) return false;
  event.setAccepted(is_redo_key(key) ? can_redo : can_undo);
  return true;
}

void discard(QWidget* widget) {
  if (widget == nullptr) return;
  silence(*widget);
  widget->hide();

  widget->deleteLater();
}

void clear_layout(QLayout& layout) {
  while (QLayoutItem* item = layout.takeAt(0)) {
    discard(item->widget());
    delete item;
  }
}

QBoxLayout* give_title_bar(QDockWidget& dock, const QString& title) {
  auto* bar = new QWidget;
  QBoxLayout* layout = lay_out_panel(*bar, QBoxLayout::LeftToRight, {10, 4, 4, 2}, 0);
  layout->addWidget(new ElidedLabel(title, true), 1);
  QToolButton* close = small_button(Icon::close, "Close");
  QObject::connect(close, &QToolButton::clicked, &dock, &QWidget::close);
  layout->addWidget(close);
  dock.setTitleBarWidget(bar);
  return layout;
}

void show_popup(QWidget& popup, QPoint corner) {
  const QScreen* screen = QGuiApplication::screenAt(corner);
  const QRect room = (screen != nullptr ? screen : popup.screen())->availableGeometry();
  popup.move(std::max(room.left(), std::min(corner.x(), room.right() - popup.width())),
             std::max(room.top(), std::min(corner.y(), room.bottom() - popup.height())));
  popup.setAttribute(Qt::WA_DeleteOnClose);
  popup.show();
}

}  // namespace ganglion::gui
