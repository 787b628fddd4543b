// The edits that put a node on a wire, or close the gap that one leaves.
#include "editing/splice.hpp"
#include "gui/canvas/canvas_edits.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

// Where the cards go so that a new one has room in its row. Those to its right move in all rows, which keeps them in
// line.
editing::Positions with_room_for(const DiagramScene& scene, const CardItem& added) {
  constexpr double gap = 100;
  const QRectF wanted = added.frame();
  const auto is_after = [&](const CardItem* card) { return card->frame().center().x() > wanted.center().x(); };
  std::vector<const CardItem*> in_row;
  for (const CardItem* card : scene.cards()) {
    if (card != &added && !card->card().is_border() && card->frame().top() < wanted.bottom() &&
        wanted.top() < card->frame().bottom())
      in_row.push_back(card);
  }
  const auto crowds = [&](const CardItem* card) { return card->frame().intersects(wanted.adjusted(-30, 0, 30, 0)); };
  if (std::ranges::none_of(in_row, crowds)) return {};
  double left = wanted.left();
  for (const CardItem* card : in_row) left = is_after(card) ? left : std::max(left, card->frame().right() + gap);
  double shift = 0;
  for (const CardItem* card : in_row)
    shift = is_after(card) ? std::max(shift, left + wanted.width() + gap - card->x()) : shift;
  editing::Positions positions{{added.card().address, on_grid({left, added.y()})}};
  for (const CardItem* card : scene.cards()) {
    if (!card->card().is_border() && is_after(card))
      positions[card->card().address] = on_grid(card->pos() + QPointF(shift, 0));
  }
  return positions;
}

}  // namespace

void CanvasEdits::insert_new(const WireEnds& wire, QPointF place) {
  pick_type(
      place, "Insert a node on this wire", [](const NodeType& type) { return editing::can_stand_on_a_wire(&type); },
      [this, wire, place](const NodeType& type) {
        insert("Insert " + qt(type.name), wire, [&](editing::Draft& draft) {
          std::string node = editing::add_node(draft, focus_.level(), type, true);
          editing::set_positions(draft, {{node, on_grid(place - QPointF(75, 44))}});
          draft.settle();
          return node;
        });
      });
}

void CanvasEdits::insert_selected(const WireEnds& wire) {
  insert("Insert", wire, [this](editing::Draft& /*draft*/) { return focus_.subject(); });
}

void CanvasEdits::insert(const QString& title, const WireEnds& wire,
                         const std::function<std::string(editing::Draft&)>& get_node) {
  // The card's size is known only once it is there, so making room is a second edit in the same step of the history.
  const int gesture = document_.new_gesture();
  std::string node;
  const Change change = [&](editing::Draft& draft) {
    node = get_node(draft);
    editing::insert_on_wire(draft, node, wire.source, wire.inlets);
  };
  if (!edit(title, change, gesture)) return;
  const CardItem& card = *view_.diagram().card_of(node);
  const AnnotationItem* frame = view_.diagram().frame_at(card.frame().center());
  document_.edit(
      title,
      [&](editing::Draft& draft) {
        editing::set_positions(draft, with_room_for(view_.diagram(), card));
        if (frame != nullptr) editing::put_in_frame(draft, frame->name().key, {node});
      },
      gesture);
  focus_.select({node});
}

void CanvasEdits::remove_and_rejoin() {
  if (focus_.selection().empty()) return;
  edit("Delete and rejoin", [&](editing::Draft& draft) {
    editing::remove_and_rejoin(draft, editing::diagram_of(*document_.revision(), focus_.level()), focus_.selection());
  });
}

}  // namespace ganglion::gui
