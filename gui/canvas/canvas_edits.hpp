// The edits that the canvas offers. Each also writes down where the cards are, so that none of them jumps.
#pragma once

#include <QObject>

#include "gui/canvas/pan_view.hpp"
#include "gui/focus.hpp"

namespace ganglion::gui {

// One end of a wire in the making. It outlives the items.
struct WireEnd {
  editing::Card card;
  editing::Socket socket;
  bool is_output;
};

class CanvasEdits : public QObject {
  Q_OBJECT

 public:
  CanvasEdits(Document& document, Focus& focus, PanView& view) : document_(document), focus_(focus), view_(view) {}

  // `place` is in the scene. Where a choice is needed, these ask there and make their edit later.
  void add_node(QPointF place, const std::optional<WireEnd>& wired_to = std::nullopt);
  // The new wire takes over from those into `replaced`.
  void connect_ends(const WireEnd& first, const WireEnd& second, const std::vector<editing::Inlet>& replaced,
                    QPointF place);
  void group(QPointF place);

  void insert_new(const WireEnds& wire, QPointF place);
  void insert_selected(const WireEnds& wire);
  void remove_and_rejoin();
  void make_local(const std::string& group);

  void add_note(QPointF place);
  void add_frame();
  void drop_in_frame(const std::string& title);
  void leave_frames();
  void reword(const AnnotationName& name);
  void keep_place(const AnnotationName& name);
  void remove(const AnnotationName& name);

  // Empty if the wire would work.
  QString objection_to(const WireEnd& first, const WireEnd& second) const;
  void cut_wire(const std::vector<editing::Inlet>& inlets);
  void keep_positions();
  void arrange();
  void remove();
  void ungroup();
  void copy();
  void paste(QPointF place);
  void duplicate();

 Q_SIGNALS:
  void remarked(const QString& text, bool is_wrong);

 private:
  bool edit(const QString& title, const Change& change, int gesture = 0);
  QPoint global_point(QPointF place) const { return view_.mapToGlobal(view_.mapFromScene(place)); }
  void insert(const QString& title, const WireEnds& wire, const std::function<std::string(editing::Draft&)>& get_node);
  // Calls `then` with the end itself, or with what the user picks from behind its card.
  void settle_end(const WireEnd& end, QPointF place, const std::function<void(const editing::Socket&)>& then);
  void pick_type(QPointF place, const QString& prompt, const std::function<bool(const NodeType&)>& suits,
                 const std::function<void(const NodeType&)>& then);
  void place_node(const NodeType& type, QPointF place, const editing::Socket* wired_to);
  void make_wire(const std::string& source, const std::vector<editing::Inlet>& inlets,
                 const std::vector<editing::Inlet>& replaced);
  std::string selection_text() const;
  QRectF selection_bounds() const;
  void paste_text(const QString& title, const std::string& text, QPointF place);

  Document& document_;
  Focus& focus_;
  PanView& view_;
};

}  // namespace ganglion::gui
