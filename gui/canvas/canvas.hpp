// The group on show, live, and the mouse's work on it.
#pragma once

#include "gui/canvas/gestures.hpp"
#include "gui/session.hpp"

namespace ganglion::gui {

class Canvas : public PanView {
  Q_OBJECT

 public:
  Canvas(Document& document, Session& session, Focus& focus);

  CanvasEdits& edits() { return edits_; }
  // In the scene: that of an open menu, or the pointer's, or the middle of the view.
  QPointF place_of_interest() const;
  void show_heat(std::shared_ptr<const live::Profile> profile);
  // The selected wire, note or frame, or else the selected nodes.
  void remove_selection();
  // On the selected wire, if there is one.
  void add_node();
  bool has_selected_wire() const { return !selected_wire_.empty(); }
  const std::optional<AnnotationName>& selected_annotation() const { return selected_annotation_; }
  void select_all();

 Q_SIGNALS:
  void rename_asked();
  // Of a wire, a note or a frame.
  void part_selected();
  void menu_asked(QPoint place, bool is_on_something);

 protected:
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  bool viewportEvent(QEvent* event) override;
  void drawForeground(QPainter* painter, const QRectF& rect) override;

 private:
  Hit hit_at(QPoint point);
  void rebuild();
  void start_level();
  void select_part(const Hit& hit);

  Document& document_;
  Session& session_;
  Focus& focus_;
  CanvasEdits edits_;
  std::shared_ptr<const live::Profile> profile_;
  std::vector<editing::Inlet> selected_wire_;
  std::optional<AnnotationName> selected_annotation_;
  std::unique_ptr<Gesture> gesture_;
  QPoint press_point_;
  bool has_moved_ = false;
  std::optional<QPointF> menu_place_;
};

}  // namespace ganglion::gui
