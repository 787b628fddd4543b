#include "gui/canvas/gestures.hpp"

#include <cmath>

#include "gui/panels/property_field.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

class BoxSelect : public Gesture {
 public:
  BoxSelect(const CanvasParts& parts, QPointF start, bool extends) : parts_(parts), start_(start), box_(start, start) {
    if (!extends) parts.focus.select({});
    kept_ = parts.focus.selection();
  }

  void move(QPointF point) override {
    box_ = QRectF(start_, point).normalized();
    parts_.view.diagram().show_selection(covered(), {});
    parts_.view.viewport()->update();
  }

  void finish(QPointF /*point*/, bool /*has_moved*/) override { parts_.focus.select(covered()); }

  void paint(QPainter& painter) const override {
    painter.setPen(QPen(theme().accent, 0));
    painter.setBrush(with_alpha(theme().accent, 0.1));
    painter.drawRect(box_);
  }

 private:
  std::vector<std::string> covered() const {
    std::vector<std::string> nodes = kept_;
    for (const CardItem* item : parts_.view.diagram().cards()) {
      const editing::Card& card = item->card();
      if (!card.is_border() && item->frame().intersects(box_) && std::ranges::count(kept_, card.address) == 0)
        nodes.push_back(card.address);
    }
    return nodes;
  }

  CanvasParts parts_;
  QPointF start_;
  QRectF box_;
  std::vector<std::string> kept_;
};

class MoveCards : public Gesture {
 public:
  MoveCards(const CanvasParts& parts, QPointF start, std::string pressed)
      : parts_(parts), start_(start), pressed_(std::move(pressed)), before_(parts.view.diagram().positions()) {}

  void move(QPointF point) override {
    const QPointF shift = QPointF(((point - start_) / 10).toPoint()) * 10;
    if (std::exchange(shift_, shift) == shift) return;
    for (CardItem* card : parts_.view.diagram().cards()) {
      const auto old = before_.find(card->card().address);
      if (card->marks().is_selected && old != before_.end())
        card->setPos(QPointF(old->second.x, old->second.y) + shift);
    }
    parts_.view.diagram().route_wires();
  }

  void finish(QPointF /*point*/, bool has_moved) override {
    if (!shift_.isNull()) parts_.edits.keep_positions();
    if (!has_moved) parts_.focus.select({pressed_});
  }

 private:
  CanvasParts parts_;
  QPointF start_;
  QPointF shift_;
  std::string pressed_;
  editing::Positions before_;
};

class Slide : public Gesture {
 public:
  Slide(Document& document, const CardItem& card)
      : document_(document),
        address_(card.card().address + "." + card.card().type->control->value),
        setting_(*card.setting()),
        track_(card.slider_track()),
        gesture_(document.new_gesture()) {}

  void move(QPointF point) override {
    const std::string text = slider_text(setting_.low, setting_.high, (point.x() - track_.left()) / track_.width());
    document_.edit(
        "Move slider", [&](editing::Draft& draft) { editing::set_property(draft, address_, text); }, gesture_);
  }

  void finish(QPointF point, bool /*has_moved*/) override { move(point); }

 private:
  Document& document_;
  std::string address_;
  editing::Setting setting_;
  QRectF track_;
  int gesture_;
};

WireEnd end_at(const Plug& plug) { return {plug.card->card(), plug.socket(), plug.place.is_output}; }

class DrawWire : public Gesture {
 public:
  // A press on an input that is wired picks that wire up.
  DrawWire(const CanvasParts& parts, const Plug& pressed) : parts_(parts), pointer_(pressed.point()) {
    const WireItem* wire = parts.view.diagram().wire_into(pressed);
    fixed_ = end_at(wire != nullptr ? wire->from() : pressed);
    anchor_ = (wire != nullptr ? wire->from() : pressed).point();
    if (wire != nullptr) replaced_ = pressed.socket().inlets;
  }

  void move(QPointF point) override {
    for (WireItem* wire : parts_.view.diagram().wires()) {
      if (wire->to().socket().inlets != replaced_) continue;
      wire->hide();
      wire->label()->hide();
    }
    const std::optional<Plug> plug = plug_for(hit_at(point));
    pointer_ = plug ? plug->point() : point;
    if (plug.has_value() != target_.has_value() || (plug && plug->socket() != target_->socket)) {
      target_ = plug ? std::optional(end_at(*plug)) : std::nullopt;
      objection_ = target_ && target_->socket != fixed_.socket ? parts_.edits.objection_to(fixed_, *target_) : "";
    }
    parts_.view.viewport()->update();
  }

  void finish(QPointF point, bool has_moved) override {
    if (!has_moved) return;
    if (target_) {
      if (target_->is_output != fixed_.is_output) parts_.edits.connect_ends(fixed_, *target_, replaced_, point);
    } else if (hit_at(point).card == nullptr) {
      replaced_.empty() ? parts_.edits.add_node(point, fixed_) : parts_.edits.cut_wire(replaced_);
    }
  }

  void paint(QPainter& painter) const override {
    const QColor colour = objection_.isEmpty() ? theme().accent : theme().error;
    painter.setRenderHint(QPainter::Antialiasing);
    painter.strokePath(fixed_.is_output ? plain_curve(anchor_, pointer_) : plain_curve(pointer_, anchor_),
                       QPen(colour, 2.2));
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawEllipse(pointer_, target_ ? 6 : 4, target_ ? 6 : 4);
    if (objection_.isEmpty()) return;
    // At the same size whatever the zoom, and inside the view.
    const QPoint corner = parts_.view.mapFromScene(pointer_) + QPoint(-20, 24);
    painter.setWorldMatrixEnabled(false);
    painter.setFont(drawing_font(12));
    QRect note = painter.fontMetrics().boundingRect({corner, QSize(280, 400)}, Qt::TextWordWrap, objection_);
    note.moveTo(std::max(12, std::min(note.x(), parts_.view.width() - note.width() - 12)),
                std::min(note.y(), parts_.view.height() - note.height() - 10));
    painter.setPen(colour);
    painter.setBrush(theme().card);
    painter.drawRoundedRect(note.adjusted(-8, -6, 8, 6), 5, 5);
    painter.setPen(theme().text);
    painter.drawText(note, Qt::TextWordWrap, objection_);
  }

 private:
  Hit hit_at(QPointF point) const { return parts_.view.diagram().hit_at(point, reach_at(parts_.view.zoom())); }

  // Over a card's body it is its first output, or its first free input.
  std::optional<Plug> plug_for(const Hit& hit) const {
    if (hit.plug || hit.card == nullptr ||
        (hit.card->card().address == fixed_.card.address && hit.card->card().kind == fixed_.card.kind))
      return hit.plug;
    const editing::Card& card = hit.card->card();
    if (!fixed_.is_output) return card.outputs.empty() ? std::nullopt : std::optional(Plug{hit.card, {true, 0}});
    for (int index = 0; index < std::ssize(card.inputs); ++index) {
      if (const Plug plug{hit.card, {false, index}};
          parts_.view.diagram().wire_into(plug) == nullptr || plug.socket().inlets == replaced_)
        return plug;
    }
    return std::nullopt;
  }

  CanvasParts parts_;
  WireEnd fixed_;
  QPointF anchor_;
  QPointF pointer_;
  std::vector<editing::Inlet> replaced_;
  std::optional<WireEnd> target_;
  QString objection_;
};

}  // namespace

double reach_at(double zoom) { return std::clamp(11 / zoom, 9.0, 18.0); }

std::unique_ptr<Gesture> start_gesture(const CanvasParts& parts, const Hit& hit, QPointF point,
                                       bool extends_selection) {
  if (hit.plug) return std::make_unique<DrawWire>(parts, *hit.plug);
  if (hit.card == nullptr || hit.card->card().is_border())
    return std::make_unique<BoxSelect>(parts, point, extends_selection);
  if (hit.card->setting() && hit.card->slider_track().adjusted(-8, 0, 8, 0).contains(point))
    return std::make_unique<Slide>(parts.document, *hit.card);
  const std::string node = hit.card->card().address;
  if (!extends_selection) {
    if (!parts.focus.is_selected(node)) parts.focus.select({node});
    return std::make_unique<MoveCards>(parts, point, node);
  }
  std::vector<std::string> nodes = parts.focus.selection();
  if (std::erase(nodes, node) == 0) nodes.push_back(node);
  parts.focus.select(nodes);
  return nullptr;
}

}  // namespace ganglion::gui
