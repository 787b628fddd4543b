#include "gui/canvas/gestures.hpp"

#include <cmath>

#include "editing/splice.hpp"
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

QPointF in_grid_steps(QPointF shift) { return QPointF((shift / 10).toPoint()) * 10; }

// A card without wires can be dropped on a wire, and any cards into a frame.
class MoveCards : public Gesture {
 public:
  MoveCards(const CanvasParts& parts, QPointF start, std::string pressed)
      : parts_(parts), start_(start), pressed_(std::move(pressed)), before_(parts.view.diagram().positions()) {
    const CardItem* card = parts.view.diagram().card_of(pressed_);
    is_loose_ = parts.focus.selection().size() == 1 && editing::can_stand_on_a_wire(card->card().type) &&
                std::ranges::none_of(parts.view.diagram().wires(), [&](const WireItem* wire) {
                  return wire->from().card == card || wire->to().card == card;
                });
  }

  void move(QPointF point) override {
    DiagramScene& scene = parts_.view.diagram();
    if (std::exchange(shift_, in_grid_steps(point - start_)) == in_grid_steps(point - start_)) return;
    for (CardItem* card : scene.cards()) {
      const auto old = before_.find(card->card().address);
      if (card->marks().is_selected && old != before_.end())
        card->setPos(QPointF(old->second.x, old->second.y) + shift_);
    }
    AnnotationItem* own_frame = scene.frame_of(pressed_);
    if (own_frame != nullptr) own_frame->follow_cards();
    const AnnotationItem* frame = own_frame == nullptr ? scene.frame_at(point) : nullptr;
    frame_ = frame != nullptr ? std::optional(frame->name()) : std::nullopt;
    scene.show_selection(frame_);
    // Wires must not dodge a card that is to be dropped on one.
    is_loose_ ? aim_at_wire(point) : scene.route_wires();
  }

  void finish(QPointF /*point*/, bool has_moved) override {
    if (!has_moved) return parts_.focus.select({pressed_});
    if (wire_) return parts_.edits.insert_selected(*wire_);
    if (frame_) return parts_.edits.drop_in_frame(frame_->key);
    if (!shift_.isNull()) parts_.edits.keep_positions();
  }

 private:
  void aim_at_wire(QPointF pointer) {
    DiagramScene& scene = parts_.view.diagram();
    const CardItem* card = scene.card_of(pressed_);
    wire_.reset();
    for (const double distance : {6.0, 14.0, 24.0}) {
      for (const WireItem* wire : scene.wires()) {
        if (!wire_ && card != nullptr &&
            (wire->is_near(pointer, distance) || wire->is_near(card->frame().center(), distance)))
          wire_ = wire->ends();
      }
    }
    scene.show_selection(parts_.focus.selection(), wire_ ? wire_->inlets : std::vector<editing::Inlet>{});
  }

  CanvasParts parts_;
  QPointF start_;
  QPointF shift_;
  std::string pressed_;
  editing::Positions before_;
  bool is_loose_ = false;
  std::optional<WireEnds> wire_;
  std::optional<AnnotationName> frame_;
};

class MoveAnnotation : public Gesture {
 public:
  MoveAnnotation(const CanvasParts& parts, QPointF start, AnnotationName name)
      : parts_(parts), start_(start), name_(std::move(name)) {
    parts.focus.select({});
  }

  void move(QPointF point) override {
    const QPointF shift = in_grid_steps(point - start_);
    const QPointF step = shift - std::exchange(shift_, shift);
    AnnotationItem* item = parts_.view.diagram().annotation(name_);
    if (step.isNull() || item == nullptr) return;
    item->moveBy(step.x(), step.y());
    for (CardItem* card : item->cards()) card->moveBy(step.x(), step.y());
    parts_.view.diagram().route_wires();
  }

  void finish(QPointF /*point*/, bool /*has_moved*/) override {
    if (!shift_.isNull()) parts_.edits.keep_place(name_);
  }

 private:
  CanvasParts parts_;
  QPointF start_;
  QPointF shift_;
  AnnotationName name_;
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
  if (hit.annotation != nullptr) return std::make_unique<MoveAnnotation>(parts, point, hit.annotation->name());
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
