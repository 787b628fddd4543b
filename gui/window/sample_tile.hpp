#pragma once

#include <QAbstractButton>
#include <filesystem>
#include <vector>

#include "engine/project/graph.hpp"

namespace ganglion::gui {

// Those that come with the program.
std::vector<std::filesystem::path> sample_files();

// A project's name, the first sentence of its comment, and a sketch of its graph.
class SampleTile : public QAbstractButton {
 public:
  // Throws an InputError.
  SampleTile(const std::filesystem::path& path, const Registry& registry);

  std::size_t nodes() const { return dots_.size(); }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  struct Dot {
    QPointF place;  // from 0 to 1
    std::string category;
  };
  void sketch(const Graph& graph);

  QString description_;
  std::vector<Dot> dots_;
  std::vector<std::pair<std::size_t, std::size_t>> lines_;
};

}  // namespace ganglion::gui
