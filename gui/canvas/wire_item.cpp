#include "gui/canvas/wire_item.hpp"

#include <QPainter>
#include <QStyleOptionGraphicsItem>

#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

double zoom_of(const QPainter& painter) {
  return QStyleOptionGraphicsItem::levelOfDetailFromTransform(painter.worldTransform());
}

class ShapeLabel : public QGraphicsItem {
 public:
  ShapeLabel(QString text, bool is_wrong)
      : text_(std::move(text)),
        is_wrong_(is_wrong),
        size_(QFontMetricsF(drawing_font(10)).horizontalAdvance(text_) + 10, 15) {
    setZValue(-1);
    hide();
  }

  QRectF boundingRect() const override { return {{}, size_}; }

  void paint(QPainter* painter, const QStyleOptionGraphicsItem* /*option*/, QWidget* /*widget*/) override {
    if (zoom_of(*painter) < 0.45) return;
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(is_wrong_ ? theme().error : theme().border);
    painter->setBrush(theme().canvas);
    painter->drawRoundedRect(boundingRect().adjusted(0.5, 0.5, -0.5, -0.5), 7, 7);
    painter->setFont(drawing_font(10));
    painter->setPen(is_wrong_ ? theme().error : theme().faint);
    painter->drawText(boundingRect(), Qt::AlignCenter, text_);
  }

 private:
  QString text_;
  bool is_wrong_;
  QSizeF size_;
};

}  // namespace

WireItem::WireItem(Plug from, Plug to, const Shape& shape)
    : from_(from),
      to_(to),
      shape_(qt(editing::shape_label(shape))),
      label_(new ShapeLabel(shape_, !to.socket().problem.empty())) {
  setZValue(-3);
  from.card->mark_wired(from.place);
  to.card->mark_wired(to.place);
}

QString WireItem::explanation() const {
  const std::string& problem = to_.socket().problem;
  return (qt(from_.socket().block) + " " + shape_).trimmed() + (problem.empty() ? "" : "\n" + sentence(problem));
}

void WireItem::route(Router& router) {
  label_->hide();
  QPainterPath path = router.route(from_.point(), to_.point(), to_.place.index > 0 ? 50 : 0);
  if (path == path_) return;
  prepareGeometryChange();
  path_ = std::move(path);
  bounds_ = path_.controlPointRect().adjusted(-4, -4, 4, 4);
}

bool WireItem::place_label(Router& router) {
  const std::optional<QRectF> place =
      shape_.isEmpty() ? std::nullopt : router.place_label(path_, label_->boundingRect().size());
  if (place) label_->setPos(place->topLeft());
  label_->setVisible(place.has_value());
  return place.has_value();
}

void WireItem::set_lit(bool is_lit) {
  if (std::exchange(is_lit_, is_lit) == is_lit) return;
  setZValue(is_lit ? -2 : -3);
  update();
}

bool WireItem::is_near(QPointF point, double distance) const {
  if (!bounds_.adjusted(-distance, -distance, distance, distance).contains(point)) return false;
  QPainterPathStroker stroker;
  stroker.setWidth(2 * distance);
  return stroker.createStroke(path_).contains(point);
}

void WireItem::paint(QPainter* painter, const QStyleOptionGraphicsItem* /*option*/, QWidget* /*widget*/) {
  const bool is_wrong = !to_.socket().problem.empty();
  // A tint tells apart the wires of a card that has many.
  const bool is_one_of_many = from_.card->card().outputs.size() > 3;
  const QColor plain = is_one_of_many ? mix(theme().wire, theme().series(from_.place.index), 0.6) : theme().wire;
  const QColor colour = is_wrong ? theme().error : is_lit_ ? theme().accent : plain;
  // A pen of no width is one pixel at any zoom, and much faster.
  const double width = zoom_of(*painter) < 0.55 ? 0 : is_lit_ ? 2.4 : 1.7;
  painter->setRenderHint(QPainter::Antialiasing);
  painter->strokePath(path_, QPen(colour, width, is_wrong ? Qt::DashLine : Qt::SolidLine));
}

}  // namespace ganglion::gui
