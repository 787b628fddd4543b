// A note, or a frame behind some cards.
#pragma once

#include "editing/annotations.hpp"
#include "gui/canvas/card_item.hpp"

namespace ganglion::gui {

// It outlives the items.
struct AnnotationName {
  bool is_frame;
  std::string key;  // a frame's is its title

  bool operator==(const AnnotationName&) const = default;
};

class AnnotationItem : public QGraphicsItem {
 public:
  explicit AnnotationItem(const editing::Note& note);
  AnnotationItem(const std::string& title, std::vector<CardItem*> cards);

  const AnnotationName& name() const { return name_; }
  const QString& text() const { return text_; }
  const std::vector<CardItem*>& cards() const { return cards_; }

  // These are in the scene's coordinates. A frame is held by its title, so that a box can be dragged inside it.
  QRectF area() const { return {pos(), size_}; }
  QRectF handle() const;

  void follow_cards();
  void set_lit(bool is_lit);

  QRectF boundingRect() const override { return QRectF({}, size_).adjusted(-2, -2, 2, 2); }
  void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;

 private:
  AnnotationName name_;
  QString text_;
  std::vector<CardItem*> cards_;
  QSizeF size_;
  bool is_lit_ = false;
};

}  // namespace ganglion::gui
