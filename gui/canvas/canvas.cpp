#include "gui/canvas/canvas.hpp"

#include <QApplication>
#include <QMouseEvent>
#include <QToolTip>

#include "editing/equation_nodes.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

QString explanation_of(const Hit& hit) {
  if (hit.wire != nullptr) return hit.wire->explanation();
  if (hit.plug) {
    const editing::Socket& socket = hit.plug->socket();
    return qt(socket.label + (socket.help.empty() ? "" : ": " + socket.help)) +
           (socket.problem.empty() ? "" : "\n" + sentence(socket.problem));
  }
  if (hit.annotation != nullptr) return "Double-click to change the text";
  if (hit.card == nullptr) return "";
  const editing::Card& card = hit.card->card();
  QStringList lines;
  for (const Diagnostic& problem : card.problems) lines.append(qt(problem.node + ": " + problem.cause));
  if (card.kind == editing::Card::Kind::group) lines.append("Double-click to go in");
  if (card.kind == editing::Card::Kind::node && editing::has_equations(card.type))
    lines.append("Double-click to see the equations");
  if (card.is_border()) lines.append("The wires that cross this group's border. Double-click to go out.");
  return lines.mid(0, 8).join('\n');
}

}  // namespace

Canvas::Canvas(Document& document, Session& session, Focus& focus)
    : document_(document), session_(session), focus_(focus), edits_(document, focus, *this) {
  setObjectName("canvas");
  viewport()->setMouseTracking(true);
  connect(&document, &Document::changed, this, [this] {
    keep_view();
    selected_wire_.clear();
    rebuild();
  });
  connect(&document, &Document::replaced, this, &Canvas::start_level);
  connect(&focus, &Focus::level_changed, this, &Canvas::start_level);
  connect(&focus, &Focus::selection_changed, this, [this] { select_part({}); });
  connect(&focus, &Focus::revealed, this, [this](const std::string& node) {
    if (const CardItem* card = diagram().card_of(node)) bring_into_view(card->frame());
  });
  connect(&session, &Session::refreshed, this, [this] { diagram().show_snapshot(session_.snapshot()); });
  start_level();
}

void Canvas::rebuild() {
  diagram().show_level(document_, focus_.level());
  diagram().show_selection(focus_.selection(), selected_wire_);
  if (selected_annotation_ && diagram().annotation(*selected_annotation_) == nullptr) selected_annotation_.reset();
  diagram().show_selection(selected_annotation_);
  diagram().show_snapshot(session_.snapshot());
  diagram().show_heat(profile_.get());
  session_.set_watch(this, diagram().previews());
  redraw_minimap();
  viewport()->update();
}

void Canvas::start_level() {
  gesture_.reset();
  selected_annotation_.reset();
  selected_wire_.clear();
  rebuild();
  fit();
}

void Canvas::show_heat(std::shared_ptr<const live::Profile> profile) {
  profile_ = std::move(profile);
  diagram().show_heat(profile_.get());
}

void Canvas::select_part(const Hit& hit) {
  selected_wire_ = hit.wire != nullptr ? hit.wire->to().socket().inlets : std::vector<editing::Inlet>{};
  selected_annotation_ = hit.annotation != nullptr ? std::optional(hit.annotation->name()) : std::nullopt;
  diagram().show_selection(focus_.selection(), selected_wire_);
  diagram().show_selection(selected_annotation_);
  Q_EMIT part_selected();
}

void Canvas::remove_selection() {
  if (selected_annotation_) return edits_.remove(AnnotationName(*selected_annotation_));
  selected_wire_.empty() ? edits_.remove() : edits_.cut_wire(std::vector(selected_wire_));
}

void Canvas::add_node() {
  const WireItem* wire = diagram().wire_into(selected_wire_);
  wire != nullptr ? edits_.insert_new(wire->ends(), menu_place_.value_or(wire->path().pointAtPercent(0.5)))
                  : edits_.add_node(place_of_interest());
}

void Canvas::select_all() {
  std::vector<std::string> nodes;
  for (const auto& [node, point] : diagram().positions()) nodes.push_back(node);
  focus_.select(nodes);
}

QPointF Canvas::place_of_interest() const {
  const QPoint pointer = mapFromGlobal(QCursor::pos());
  return menu_place_.value_or(mapToScene(rect().contains(pointer) ? pointer : rect().center()));
}

Hit Canvas::hit_at(QPoint point) { return diagram().hit_at(mapToScene(point), reach_at(zoom())); }

void Canvas::mousePressEvent(QMouseEvent* event) {
  setFocus();
  if (start_panning(*event) || event->button() != Qt::LeftButton) return;
  const Hit hit = hit_at(event->pos());
  press_point_ = event->pos();
  has_moved_ = false;
  gesture_ = start_gesture({document_, focus_, *this, edits_}, hit, mapToScene(event->pos()),
                           (event->modifiers() & (Qt::ShiftModifier | Qt::ControlModifier)) != 0);
  select_part(hit);
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
  if (go_on_panning(*event)) return;
  if (!gesture_) return;
  has_moved_ = has_moved_ || (event->pos() - press_point_).manhattanLength() > 4;
  if (!has_moved_) return;
  // Past the edge, the view follows.
  const QPoint inside(std::clamp(event->pos().x(), 0, width()), std::clamp(event->pos().y(), 0, height()));
  pan_by((inside - event->pos()) / 3);
  gesture_->move(mapToScene(event->pos()));
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
  if (stop_panning() || event->button() != Qt::LeftButton || !gesture_) return;
  const std::shared_ptr<const editing::Revision> before = document_.revision();
  std::exchange(gesture_, nullptr)->finish(mapToScene(event->pos()), has_moved_);
  // A drag that led to no edit may still have changed the items.
  if (has_moved_ && document_.revision() == before) rebuild();
  viewport()->update();
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
  const Hit hit = hit_at(event->pos());
  const QPointF point = mapToScene(event->pos());
  if (event->button() != Qt::LeftButton || hit.plug ||
      (hit.card != nullptr && hit.card->slider_track().contains(point)))
    return mousePressEvent(event);
  if (hit.wire != nullptr) return edits_.insert_new(hit.wire->ends(), point);
  if (hit.annotation != nullptr) return edits_.reword(hit.annotation->name());
  if (hit.card == nullptr) return edits_.add_node(point);
  const editing::Card card = hit.card->card();
  if (card.is_border()) return focus_.leave();
  if (focus_.open(card.address)) return;
  focus_.select({card.address});
  Q_EMIT rename_asked();
}

void Canvas::contextMenuEvent(QContextMenuEvent* event) {
  if (gesture_) return;
  const Hit hit = hit_at(event->pos());
  const bool is_on_node = hit.card != nullptr && !hit.card->card().is_border();
  if (!is_on_node || !focus_.is_selected(hit.card->card().address))
    focus_.select(is_on_node ? std::vector{hit.card->card().address} : std::vector<std::string>{});
  select_part(hit);
  menu_place_ = mapToScene(event->pos());
  Q_EMIT menu_asked(event->globalPos(), is_on_node || hit.wire != nullptr || hit.annotation != nullptr);
  menu_place_.reset();
}

void Canvas::keyPressEvent(QKeyEvent* event) {
  if (event->key() != Qt::Key_Escape) return PanView::keyPressEvent(event);
  if (std::exchange(gesture_, nullptr)) return rebuild();
  focus_.selection().empty() && selected_wire_.empty() && !selected_annotation_ ? focus_.leave() : focus_.select({});
  select_part({});
}

bool Canvas::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return PanView::viewportEvent(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  QToolTip::showText(help->globalPos(), as_tip(explanation_of(hit_at(help->pos()))), viewport(),
                     QRect(help->pos() - QPoint(8, 8), QSize(16, 16)));
  return true;
}

void Canvas::drawForeground(QPainter* painter, const QRectF& /*rect*/) {
  painter->save();
  if (gesture_ && has_moved_) gesture_->paint(*painter);
  painter->restore();
  if (std::ranges::any_of(diagram().cards(), [](const CardItem* card) { return !card->card().is_border(); })) return;
  painter->setFont(drawing_font(15));
  painter->setPen(theme().faint);
  painter->drawText(focus_.level().empty() ? QRectF(0, 0, 400, 200) : diagram().bounds(), Qt::AlignCenter,
                    "Double-click to add a node");
}

}  // namespace ganglion::gui
