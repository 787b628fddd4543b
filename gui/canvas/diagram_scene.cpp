#include "gui/canvas/diagram_scene.hpp"

#include <cmath>
#include <set>

#include "editing/arrange.hpp"
#include "live/task_walk.hpp"

namespace ganglion::gui {
namespace {

CardItem* make_card(const Document& document, const editing::Card& card) {
  if (card.is_border()) return new CardItem(card, std::nullopt, std::nullopt);
  const editing::Revision& revision = *document.revision();
  std::optional<Sight> preview;
  for (const std::string& block : document.section().previews) {
    if (editing::node_of(block) == card.address)
      preview = {preview_of(block, *revision.model), revision.model, std::make_shared<const live::Snapshot>()};
  }
  return new CardItem(card, editing::control_setting(*revision.find_node(card.address)), preview);
}

bool holds_task(const CardItem& card, const std::string& task) {
  return !card.card().is_border() && task.starts_with(card.card().address) &&
         editing::is_within(live::node_of_task(task), card.card().address);
}

}  // namespace

editing::Point on_grid(QPointF point) { return {10 * std::round(point.x() / 10), 10 * std::round(point.y() / 10)}; }

DiagramScene::DiagramScene() {
  constexpr double reach = 1.2e7;  // beyond any position that a project may give
  setItemIndexMethod(NoIndex);
  setSceneRect(-reach, -reach, 2 * reach, 2 * reach);
}

void DiagramScene::show_level(const Document& document, const std::string& group) {
  clear();
  cards_.clear();
  wires_.clear();
  annotations_.clear();
  diagram_ = editing::diagram_of(*document.revision(), group);
  for (const editing::Card& card : diagram_.cards) addItem(cards_.emplace_back(make_card(document, card)));
  add_frames(document.revision()->project.tree());
  const std::vector<editing::Point> places = corners(document.section().positions);
  for (std::size_t index = 0; index < cards_.size(); ++index) cards_[index]->setPos(places[index].x, places[index].y);
  for (const editing::Link& link : diagram_.links) {
    addItem(wires_.emplace_back(new WireItem({cards_[link.from.card], {true, link.from.socket}},
                                             {cards_[link.to.card], {false, link.to.socket}}, link.shape)));
    addItem(wires_.back()->label());
  }
  add_notes(document.revision()->project.tree(), group);
  route_wires();
}

void DiagramScene::add_frames(const yaml::Value& tree) {
  for (const editing::NodeFrame& frame : editing::read_frames(tree)) {
    std::vector<CardItem*> members;
    std::ranges::copy_if(cards_, std::back_inserter(members), [&](const CardItem* card) {
      return !card->card().is_border() && std::ranges::count(frame.nodes, card->card().address) > 0;
    });
    if (!members.empty()) addItem(annotations_.emplace_back(new AnnotationItem(frame.title, std::move(members))));
  }
}

void DiagramScene::add_notes(const yaml::Value& tree, const std::string& group) {
  notes_ = editing::read_notes(tree);
  std::erase_if(notes_, [&](const editing::Note& note) { return note.group != group; });
  for (const editing::Note& note : notes_) addItem(annotations_.emplace_back(new AnnotationItem(note)));
  QRectF cards;
  for (const CardItem* card : cards_) cards |= card->frame();
  const std::vector<editing::Note> above = notes_above(cards.topLeft());
  for (std::size_t index = 0; index < notes_.size(); ++index) {
    if (!notes_[index].corner)
      annotation({false, above[index].key})->setPos(above[index].corner->x, above[index].corner->y);
  }
}

std::vector<editing::Note> DiagramScene::notes_above(QPointF corner) const {
  std::vector<editing::Note> notes = notes_;
  for (editing::Note& note : notes) {
    const QSizeF size = annotation({false, note.key})->area().size();
    note.corner = on_grid(corner - QPointF(0, size.height() + 60));
    corner.rx() += size.width() + 30;
  }
  return notes;
}

editing::Point DiagramScene::corner_for_note(const QString& text, QPointF place) const {
  constexpr double grid = 10;
  const QSizeF size = AnnotationItem(editing::Note{.text = text.toStdString()}).area().size();
  editing::Point corner = on_grid(place);
  const auto hides_it = [&](const CardItem* card) {
    return card->frame().intersects(QRectF(QPointF(corner.x, corner.y), size));
  };
  while (std::ranges::any_of(cards_, hides_it)) corner.y -= grid;
  return corner;
}

AnnotationItem* DiagramScene::annotation(const AnnotationName& name) const {
  const auto found = std::ranges::find(annotations_, name, &AnnotationItem::name);
  return found != annotations_.end() ? *found : nullptr;
}

AnnotationItem* DiagramScene::frame_at(QPointF point) const {
  const auto found = std::ranges::find_if(
      annotations_, [&](const AnnotationItem* item) { return item->name().is_frame && item->area().contains(point); });
  return found != annotations_.end() ? *found : nullptr;
}

AnnotationItem* DiagramScene::frame_of(const std::string& node) const {
  const CardItem* card = card_of(node);
  const auto found = std::ranges::find_if(
      annotations_, [&](const AnnotationItem* item) { return std::ranges::count(item->cards(), card) > 0; });
  return found != annotations_.end() ? *found : nullptr;
}

void DiagramScene::show_selection(const std::optional<AnnotationName>& name) {
  for (AnnotationItem* item : annotations_) item->set_lit(item->name() == name);
}

std::vector<editing::Point> DiagramScene::corners(const editing::Positions& known) const {
  std::vector<editing::Box> boxes;
  for (const CardItem* card : cards_) {
    editing::Box& box = boxes.emplace_back(editing::Box{card->frame().width(), card->frame().height()});
    if (const auto found = known.find(card->card().address); found != known.end() && !card->card().is_border())
      box.corner = found->second;
    for (int index = 0; index < std::ssize(annotations_); ++index) {
      if (std::ranges::count(annotations_[index]->cards(), card) > 0) box.frame = index;
    }
  }
  editing::arrange(diagram_, boxes);
  std::vector<editing::Point> places(boxes.size());
  std::ranges::transform(boxes, places.begin(), [](const editing::Box& box) { return *box.corner; });
  return places;
}

void DiagramScene::route_wires() {
  std::vector<QRectF> frames(cards_.size());
  std::ranges::transform(cards_, frames.begin(), &CardItem::frame);
  for (AnnotationItem* item : annotations_) {
    item->follow_cards();
    if (!item->name().is_frame) frames.push_back(item->area());
  }
  Router router(std::move(frames));
  // Short ones first, so that they get the nearest lanes.
  std::vector<WireItem*> by_length = wires_;
  std::ranges::stable_sort(by_length, {}, [](const WireItem* wire) {
    return (wire->to().point() - wire->from().point()).manhattanLength();
  });
  std::set<std::pair<const CardItem*, int>> labelled;
  for (WireItem* wire : by_length) {
    wire->route(router);
    const std::pair source(wire->from().card, wire->from().place.index);
    if ((!labelled.contains(source) || !wire->to().socket().problem.empty()) && wire->place_label(router))
      labelled.insert(source);
  }
}

void DiagramScene::show_snapshot(const std::shared_ptr<const live::Snapshot>& snapshot) {
  for (CardItem* card : cards_) {
    card->show_snapshot(snapshot);
    CardItem::Marks marks = card->marks();
    marks.is_next = holds_task(*card, snapshot->next_task_name);
    card->set_marks(marks);
  }
}

void DiagramScene::show_heat(const live::Profile* profile) {
  const double total = profile != nullptr ? profile->total() : 0;
  for (CardItem* card : cards_) {
    CardItem::Marks marks = card->marks();
    marks.seconds = 0;
    for (std::size_t index = 0; total > 0 && index < profile->tasks.size(); ++index) {
      if (holds_task(*card, profile->tasks[index].task)) marks.seconds += profile->tasks[index].seconds;
    }
    marks.heat = total > 0 ? marks.seconds / total : 0;
    card->set_marks(marks);
  }
}

void DiagramScene::show_selection(const std::vector<std::string>& nodes, const std::vector<editing::Inlet>& wire) {
  const std::set<std::string> selected(nodes.begin(), nodes.end());
  for (CardItem* card : cards_) {
    CardItem::Marks marks = card->marks();
    marks.is_selected = selected.contains(card->card().address);
    card->set_marks(marks);
  }
  for (WireItem* each : wires_)
    each->set_lit(each->from().card->marks().is_selected || each->to().card->marks().is_selected ||
                  each->to().socket().inlets == wire);
}

CardItem* DiagramScene::card_of(const std::string& address, bool is_output_side) const {
  const auto unwanted = is_output_side ? editing::Card::Kind::outputs : editing::Card::Kind::inputs;
  const auto found = std::ranges::find_if(
      cards_, [&](const CardItem* card) { return card->card().address == address && card->card().kind != unwanted; });
  return found != cards_.end() ? *found : nullptr;
}

WireItem* DiagramScene::wire_into(const Plug& input) const {
  const auto found = std::ranges::find(wires_, input, &WireItem::to);
  return found != wires_.end() ? *found : nullptr;
}

WireItem* DiagramScene::wire_into(const std::vector<editing::Inlet>& inlets) const {
  const auto found =
      std::ranges::find_if(wires_, [&](const WireItem* wire) { return wire->to().socket().inlets == inlets; });
  return found != wires_.end() ? *found : nullptr;
}

Hit DiagramScene::hit_at(QPointF point, double reach) const {
  Hit hit;
  for (CardItem* card : cards_) {
    if (card->frame().contains(point) && (hit.card == nullptr || card->zValue() >= hit.card->zValue())) hit.card = card;
  }
  double nearest = reach;
  for (CardItem* card : cards_) {
    if ((hit.card != nullptr && card != hit.card) || !card->frame().adjusted(-reach, 0, reach, 0).contains(point))
      continue;
    for (const bool is_output : {false, true}) {
      for (int index = 0; index < std::ssize(is_output ? card->card().outputs : card->card().inputs); ++index) {
        const double distance = QLineF(point, card->socket_point({is_output, index})).length();
        if (distance <= nearest) std::tie(nearest, hit.plug) = std::pair(distance, Plug{card, {is_output, index}});
      }
    }
  }
  if (hit.plug) hit.card = hit.plug->card;
  for (WireItem* wire : wires_) {
    if (hit.card == nullptr && wire->is_near(point, reach / 2)) hit.wire = wire;
  }
  for (AnnotationItem* item : annotations_) {
    if (hit.card == nullptr && hit.wire == nullptr && item->handle().contains(point)) hit.annotation = item;
  }
  return hit;
}

QRectF DiagramScene::bounds() const {
  QRectF all;
  for (const CardItem* card : cards_) all |= card->frame();
  for (const WireItem* wire : wires_) all |= wire->boundingRect();
  for (const AnnotationItem* item : annotations_) all |= item->area();
  return all;
}

live::Watch DiagramScene::previews() const {
  live::Watch watch;
  for (const CardItem* card : cards_) {
    if (card->preview()) watch.include(card->preview()->watch(true));
  }
  return watch;
}

editing::Positions DiagramScene::positions() const {
  editing::Positions result;
  for (const CardItem* card : cards_) {
    if (!card->card().is_border()) result[card->card().address] = {card->x(), card->y()};
  }
  return result;
}

editing::Positions DiagramScene::arranged_positions() const {
  const std::vector<editing::Point> places = corners({});
  editing::Positions result;
  for (std::size_t index = 0; index < cards_.size(); ++index) {
    if (!cards_[index]->card().is_border()) result[cards_[index]->card().address] = places[index];
  }
  return result;
}

}  // namespace ganglion::gui
