#include "gui/canvas/annotation_item.hpp"

#include <QPainter>
#include <cmath>

#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

constexpr double note_margin = 12;
constexpr double note_text_width = 260;
constexpr int most_note_characters = 4000;
constexpr double frame_margin = 14;
constexpr double frame_title_height = 34;
constexpr int note_flags = Qt::TextWordWrap | Qt::TextExpandTabs;

}  // namespace

AnnotationItem::AnnotationItem(const editing::Note& note) : name_{false, note.key}, text_(qt(note.text)) {
  const QRectF needed = QFontMetricsF(drawing_font(14))
                            .boundingRect({0, 0, note_text_width, 0}, note_flags, text_.left(most_note_characters));
  size_ = QSizeF(std::ceil(std::clamp(needed.width() + 2, 60.0, 2 * note_text_width)), std::ceil(needed.height())) +
          QSizeF(2 * note_margin, 2 * note_margin);
  setZValue(-0.5);
  if (note.corner) setPos(note.corner->x, note.corner->y);
}

AnnotationItem::AnnotationItem(const std::string& title, std::vector<CardItem*> cards)
    : name_{true, title}, text_(qt(title)), cards_(std::move(cards)) {
  setZValue(-4);
}

QRectF AnnotationItem::handle() const {
  return name_.is_frame ? QRectF(pos(), QSizeF(size_.width(), frame_title_height)) : area();
}

void AnnotationItem::follow_cards() {
  if (cards_.empty()) return;
  QRectF all;
  for (const CardItem* card : cards_) all |= card->frame();
  all.adjust(-frame_margin, -frame_title_height, frame_margin, frame_margin);
  if (all == area()) return;
  prepareGeometryChange();
  setPos(all.topLeft());
  size_ = all.size();
}

void AnnotationItem::set_lit(bool is_lit) {
  if (std::exchange(is_lit_, is_lit) != is_lit) update();
}

void AnnotationItem::paint(QPainter* painter, const QStyleOptionGraphicsItem* /*option*/, QWidget* /*widget*/) {
  const QColor tint = name_.is_frame ? theme().accent : theme().warning;
  const QRectF rect({}, size_);
  painter->setRenderHint(QPainter::Antialiasing);
  painter->setPen(is_lit_ ? QPen(theme().accent, 2) : QPen(mix(theme().canvas, tint, 0.35), 1));
  painter->setBrush(name_.is_frame ? with_alpha(tint, 0.07) : mix(theme().canvas, tint, 0.14));
  painter->drawRoundedRect(rect, 8, 8);
  if (name_.is_frame) {
    const QRectF title(frame_margin, 0, size_.width() - 2 * frame_margin, frame_title_height);
    painter->setFont(drawing_font(18, QFont::DemiBold));
    painter->setPen(mix(theme().text, tint, 0.6));
    painter->drawText(title, Qt::AlignVCenter,
                      QFontMetricsF(painter->font()).elidedText(text_.simplified(), Qt::ElideRight, title.width()));
  } else {
    painter->setFont(drawing_font(14));
    painter->setPen(theme().text);
    painter->drawText(rect.adjusted(note_margin, note_margin, -note_margin, 0), note_flags,
                      text_.left(most_note_characters));
  }
}

}  // namespace ganglion::gui
