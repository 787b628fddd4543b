// The items of one group. They are made anew after each edit, so no pointer to one outlives `show_level`.
#pragma once

#include <QGraphicsScene>

#include "gui/canvas/annotation_item.hpp"
#include "gui/canvas/wire_item.hpp"
#include "gui/document.hpp"

namespace ganglion::gui {

// What lies under the pointer: the first of these that there is.
struct Hit {
  std::optional<Plug> plug;
  CardItem* card = nullptr;
  WireItem* wire = nullptr;
  AnnotationItem* annotation = nullptr;
};

editing::Point on_grid(QPointF point);

class DiagramScene : public QGraphicsScene {
 public:
  DiagramScene();

  void show_level(const Document& document, const std::string& group);
  void show_snapshot(const std::shared_ptr<const live::Snapshot>& snapshot);
  void show_heat(const live::Profile* profile);
  void show_selection(const std::vector<std::string>& nodes, const std::vector<editing::Inlet>& wire);
  void show_selection(const std::optional<AnnotationName>& name);
  // After cards have moved. The frames follow them too.
  void route_wires();

  const std::vector<CardItem*>& cards() const { return cards_; }
  const std::vector<WireItem*>& wires() const { return wires_; }
  // Null if there is none. For a border, the address is the group's own.
  CardItem* card_of(const std::string& address, bool is_output_side = true) const;
  WireItem* wire_into(const Plug& input) const;
  // These are null if there is none.
  WireItem* wire_into(const std::vector<editing::Inlet>& inlets) const;
  AnnotationItem* annotation(const AnnotationName& name) const;
  AnnotationItem* frame_at(QPointF point) const;
  AnnotationItem* frame_of(const std::string& node) const;
  // `reach` is how near to a socket or a wire counts.
  Hit hit_at(QPointF point, double reach) const;
  QRectF bounds() const;
  // The corner for a note that is put there, moved up until no card hides it.
  editing::Point corner_for_note(const QString& text, QPointF place) const;
  live::Watch previews() const;

  // Of the nodes on show: where they are, and where they would be if all were arranged afresh.
  editing::Positions positions() const;
  editing::Positions arranged_positions() const;
  // The notes on show, in a row above cards that start at `corner`.
  std::vector<editing::Note> notes_above(QPointF corner) const;

 private:
  void add_frames(const yaml::Value& tree);
  void add_notes(const yaml::Value& tree, const std::string& group);
  std::vector<editing::Point> corners(const editing::Positions& known) const;

  editing::Diagram diagram_;
  std::vector<CardItem*> cards_;
  std::vector<WireItem*> wires_;
  std::vector<AnnotationItem*> annotations_;
  std::vector<editing::Note> notes_;
};

}  // namespace ganglion::gui
