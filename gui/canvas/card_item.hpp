// A card on the canvas: a title, rows of sockets, and then perhaps a slider, a preview and a problem.
#pragma once

#include <QGraphicsItem>
#include <optional>

#include "editing/diagram.hpp"
#include "editing/node_edits.hpp"
#include "gui/observers/observer.hpp"

namespace ganglion::gui {

struct SocketPlace {
  bool is_output;
  int index;
  bool operator==(const SocketPlace&) const = default;
};

class CardItem : public QGraphicsItem {
 public:
  struct Marks {
    bool is_selected = false;
    bool is_next = false;  // the debugger stands before one of its tasks
    double heat = 0;       // its share of a step's time
    double seconds = 0;
    bool operator==(const Marks&) const = default;
  };

  CardItem(editing::Card card, std::optional<editing::Setting> setting, std::optional<Sight> preview);

  const editing::Card& card() const { return card_; }
  const editing::Socket& socket(SocketPlace place) const {
    return (place.is_output ? card_.outputs : card_.inputs)[place.index];
  }
  const std::optional<editing::Setting>& setting() const { return setting_; }
  const std::optional<Sight>& preview() const { return preview_; }
  QColor colour() const;

  // These are in the scene's coordinates.
  QRectF frame() const { return {pos(), size_}; }
  QPointF socket_point(SocketPlace place) const { return pos() + local_point(place); }
  QRectF slider_track() const;

  const Marks& marks() const { return marks_; }
  void set_marks(const Marks& marks);
  void mark_wired(SocketPlace place) { wired_.push_back(place); }
  void show_snapshot(const std::shared_ptr<const live::Snapshot>& snapshot);

  QRectF boundingRect() const override { return QRectF({}, size_).adjusted(-8, -24, 8, 9); }
  void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;

 private:
  QPointF local_point(SocketPlace place) const;
  const Diagnostic* worst_problem() const;
  QString problem_text() const;
  double width_for_labels() const;
  void paint_frame(QPainter& painter) const;
  void paint_head(QPainter& painter) const;
  void paint_from_afar(QPainter& painter) const;
  void paint_socket(QPainter& painter, SocketPlace place, bool with_label) const;
  void paint_slider(QPainter& painter) const;

  editing::Card card_;
  std::optional<editing::Setting> setting_;
  std::optional<Sight> preview_;
  Marks marks_;
  std::vector<SocketPlace> wired_;
  QSizeF size_;
  QRectF summary_rect_;
  QRectF slider_rect_;
  QRectF preview_rect_;
  QRectF problem_rect_;
  double sockets_top_;
};

}  // namespace ganglion::gui
