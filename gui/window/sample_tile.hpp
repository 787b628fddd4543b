#pragma once

#include <QAbstractButton>
#include <QPixmap>
#include <filesystem>
#include <vector>

#include "engine/project/graph.hpp"
#include "gui/samples.hpp"

namespace ganglion::gui {

// A project's name, the first sentence of its comment, and a picture of its run, or else a sketch of its graph.
class SampleTile : public QAbstractButton {
 public:
  static constexpr QSize picture_size{280, 88};

  // Throws an InputError.
  SampleTile(const std::filesystem::path& path, const Registry& registry);

  std::size_t nodes() const { return dots_.size(); }
  const QString& topic() const { return topic_; }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  struct Dot {
    QPointF place;  // from 0 to 1
    std::string category;
  };
  void sketch(const Graph& graph);
  void paint_sketch(QPainter& painter, const QRectF& picture) const;

  QString description_;
  QString topic_;
  QPixmap picture_;
  std::vector<Dot> dots_;
  std::vector<std::pair<std::size_t, std::size_t>> lines_;
};

}  // namespace ganglion::gui
