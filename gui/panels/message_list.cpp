#include "gui/panels/message_list.hpp"

#include <QClipboard>
#include <QGuiApplication>
#include <QKeyEvent>
#include <QPainter>

#include "gui/icons.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

QIcon icon_of(live::Message::Kind kind) {
  switch (kind) {
    case live::Message::Kind::error: return icon(Icon::problem, []() -> const QColor& { return theme().error; });
    case live::Message::Kind::warning: return icon(Icon::problem, []() -> const QColor& { return theme().warning; });
    case live::Message::Kind::result: return icon(Icon::evaluate, []() -> const QColor& { return theme().accent; });
    default: return icon(Icon::dot, []() -> const QColor& { return theme().faint; });
  }
}

}  // namespace

MessageList::MessageList(Focus& focus, QString when_empty) : when_empty_(std::move(when_empty)) {
  setWordWrap(true);
  setResizeMode(Adjust);
  setSpacing(2);
  setIconSize({14, 14});
  setVerticalScrollMode(ScrollPerPixel);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  const auto jump = [&focus](const QListWidgetItem* item) {
    if (const std::string node = item->data(Qt::UserRole).toString().toStdString(); !node.empty()) focus.reveal(node);
  };
  connect(this, &QListWidget::itemClicked, this, jump);
  connect(this, &QListWidget::itemActivated, this, jump);
}

void MessageList::add(const live::Message& message) {
  constexpr int most_lines = 2000;
  if (count() == most_lines) delete takeItem(0);
  auto* item = new QListWidgetItem(icon_of(message.kind), qt(message.text), this);
  item->setData(Qt::UserRole, qt(message.node));
  item->setToolTip(as_tip(qt(message.text)));
}

void MessageList::paintEvent(QPaintEvent* event) {
  QListWidget::paintEvent(event);
  if (count() > 0) return;
  QPainter painter(viewport());
  painter.setPen(theme().faint);
  painter.drawText(viewport()->rect(), Qt::AlignCenter | Qt::TextWordWrap, when_empty_);
}

void MessageList::keyPressEvent(QKeyEvent* event) {
  if (!event->matches(QKeySequence::Copy) || currentItem() == nullptr) return QListWidget::keyPressEvent(event);
  QGuiApplication::clipboard()->setText(currentItem()->text());
}

}  // namespace ganglion::gui
