#include "gui/window/sample_tile.hpp"

#include <QPainter>
#include <QPainterPath>

#include "editing/editor_section.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

QString first_sentence(const std::string& source) {
  const QString line = qt(source.substr(0, source.find('\n'))) + " ";
  return line.startsWith("# ") ? line.mid(2, line.indexOf(". ") < 0 ? -1 : line.indexOf(". ") - 1).trimmed() : "";
}

}  // namespace

SampleTile::SampleTile(const std::filesystem::path& path, const Registry& registry) {
  editing::Draft draft(Project::open(path), registry);
  setObjectName(qt(path.stem().string()));
  setAccessibleName(qt(draft.graph().name));
  description_ = first_sentence(draft.project().source());
  setToolTip(as_tip(description_));
  setAttribute(Qt::WA_Hover);
  setCursor(Qt::PointingHandCursor);
  setFixedSize(picture_size + QSize(16, 86));
  topic_ = qt(editing::read_editor_section(draft.project().tree()).topic).simplified();
  picture_.load(qt(picture_of_sample(path).string()));
  sketch(draft.graph());
}

// Each node stands a column after the last of its sources that come before it in the file.
void SampleTile::sketch(const Graph& graph) {
  std::map<NodeId, std::size_t> dot_of;
  std::vector<int> heights;
  for (NodeId id = 1; id < std::ssize(graph.nodes); ++id) {
    const Node& node = graph.nodes[id];
    if (!node.is(Nesting::leaf)) continue;
    int column = 0;
    for (const std::optional<Wire>& wire : node.inputs) {
      if (!wire || !dot_of.contains(wire->source)) continue;
      column = std::max(column, qRound(dots_[dot_of[wire->source]].place.x()) + 1);
      lines_.emplace_back(dot_of[wire->source], dots_.size());
    }
    heights.resize(std::max<std::size_t>(heights.size(), column + 1));
    dot_of[id] = dots_.size();
    dots_.push_back({QPointF(column, heights[column]++), node.type->category});
  }
  for (Dot& dot : dots_)
    dot.place = {(dot.place.x() + 0.5) / static_cast<double>(heights.size()),
                 (dot.place.y() + 0.5) / heights[qRound(dot.place.x())]};
}

void SampleTile::paint_sketch(QPainter& painter, const QRectF& picture) const {
  const auto point = [&](const Dot& dot) {
    return picture.topLeft() +
           QPointF(6 + dot.place.x() * (picture.width() - 12), 4 + dot.place.y() * (picture.height() - 8));
  };
  for (const auto& [from, to] : lines_) {
    const QPointF start = point(dots_[from]);
    const QPointF end = point(dots_[to]);
    const bool skips = start.y() == end.y() && std::ranges::any_of(dots_, [&](const Dot& dot) {
                         return point(dot).x() > start.x() && point(dot).x() < end.x();
                       });
    const QPointF bend((end.x() - start.x()) / (skips ? 6 : 2), skips ? 22 : 0);
    QPainterPath path(start);
    path.cubicTo(start + bend, end + QPointF(-bend.x(), bend.y()), end);
    painter.strokePath(path, QPen(with_alpha(theme().wire, 0.55), 1));
  }
  for (const Dot& dot : dots_) {
    painter.setBrush(theme().category(dot.category));
    painter.drawEllipse(point(dot), 4, 4);
  }
}

void SampleTile::paintEvent(QPaintEvent* /*event*/) {
  const QRectF whole = QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5);
  const QRectF picture(QPoint(8, 8), picture_size);
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(underMouse() || hasFocus() ? theme().accent : theme().border);
  painter.setBrush(theme().card);
  painter.drawRoundedRect(whole, 8, 8);
  painter.setPen(Qt::NoPen);
  painter.setBrush(theme().canvas);
  painter.drawRoundedRect(picture, 5, 5);
  if (picture_.isNull()) paint_sketch(painter, picture);
  QPainterPath outline;
  outline.addRoundedRect(picture, 5, 5);
  painter.setClipPath(outline);
  painter.setRenderHint(QPainter::SmoothPixmapTransform);
  painter.drawPixmap(picture, picture_, picture_.rect());
  painter.setClipping(false);
  const QRect words(12, picture_size.height() + 15, width() - 24, 18);
  painter.setPen(theme().text);
  painter.setFont(drawing_font(13, QFont::DemiBold));
  painter.drawText(words, Qt::AlignVCenter,
                   painter.fontMetrics().elidedText(accessibleName(), Qt::ElideRight, words.width()));
  painter.setPen(theme().faint);
  painter.setFont(drawing_font(11));
  painter.drawText(words.adjusted(0, 20, 0, 50), Qt::TextWordWrap,
                   shortened(description_, painter.font(), words.width(), 3));
}

}  // namespace ganglion::gui
