#pragma once

#include <QGraphicsItem>

#include "gui/canvas/card_item.hpp"
#include "gui/canvas/router.hpp"

namespace ganglion::gui {

struct Plug {
  CardItem* card = nullptr;
  SocketPlace place{};

  const editing::Socket& socket() const { return card->socket(place); }
  QPointF point() const { return card->socket_point(place); }
  bool operator==(const Plug&) const = default;
};

// A wire, in a form that outlives the items.
struct WireEnds {
  std::string source;
  std::vector<editing::Inlet> inlets;
};

class WireItem : public QGraphicsItem {
 public:
  WireItem(Plug from, Plug to, const Shape& shape);

  const Plug& from() const { return from_; }
  const Plug& to() const { return to_; }
  WireEnds ends() const { return {from_.socket().block, to_.socket().inlets}; }
  const QPainterPath& path() const { return path_; }
  QString explanation() const;
  // It lies above all wires, so it is an item of its own.
  QGraphicsItem* label() const { return label_; }

  void route(Router& router);
  // Returns whether there was room.
  bool place_label(Router& router);
  void set_lit(bool is_lit);
  bool is_near(QPointF point, double distance) const;

  QRectF boundingRect() const override { return bounds_; }
  void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;

 private:
  Plug from_;
  Plug to_;
  QString shape_;
  QGraphicsItem* label_;
  QPainterPath path_;
  QRectF bounds_;
  bool is_lit_ = false;
};

}  // namespace ganglion::gui
