#include "gui/canvas/pan_view.hpp"

#include <QMouseEvent>
#include <QPixmapCache>
#include <QScrollBar>
#include <cmath>

#include "gui/theme.hpp"

namespace ganglion::gui {
namespace {

constexpr double least_zoom = 0.01;
constexpr double most_zoom = 3;

}  // namespace

class PanView::Minimap : public QWidget {
 public:
  explicit Minimap(PanView& view) : QWidget(view.viewport()), view_(view) {
    setObjectName("minimap");
    setFixedSize(170, 110);
    setAttribute(Qt::WA_OpaquePaintEvent);
    hide();
  }

  const QRectF& bounds() const { return bounds_; }

  void forget_picture() {
    bounds_ = view_.diagram().bounds();
    picture_ = {};
    update();
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    if (picture_.isNull()) draw_picture();
    QPainter painter(this);
    painter.drawPixmap(0, 0, picture_);
    painter.setPen(theme().accent);
    painter.setBrush(with_alpha(theme().accent, 0.12));
    painter.drawRect(to_map().mapRect(view_.visible_rect()).toRect() & rect().adjusted(1, 1, -2, -2));
  }

  void mousePressEvent(QMouseEvent* event) override { mouseMoveEvent(event); }
  void mouseMoveEvent(QMouseEvent* event) override {
    view_.keep_view();
    view_.centerOn(to_map().inverted().map(event->position()));
  }

 private:
  QTransform to_map() const {
    const double scale =
        std::min((width() - 16) / std::max(bounds_.width(), 1.0), (height() - 16) / std::max(bounds_.height(), 1.0));
    return QTransform::fromTranslate(width() / 2.0, height() / 2.0)
        .scale(scale, scale)
        .translate(-bounds_.center().x(), -bounds_.center().y());
  }

  void draw_picture() {
    picture_ = QPixmap(size() * devicePixelRatio());
    picture_.setDevicePixelRatio(devicePixelRatio());
    picture_.fill(theme().panel);
    QPainter painter(&picture_);
    painter.setPen(theme().border);
    painter.drawRect(rect().adjusted(0, 0, -1, -1));
    painter.setRenderHint(QPainter::Antialiasing);
    for (const CardItem* card : view_.diagram().cards()) {
      const QRectF place = to_map().mapRect(card->frame());
      painter.fillRect(QRectF(place.topLeft(), place.size().expandedTo({1.5, 1.5})), with_alpha(card->colour(), 0.7));
    }
  }

  PanView& view_;
  QRectF bounds_;
  QPixmap picture_;
};

PanView::PanView() : minimap_(new Minimap(*this)) {
  // Each card keeps a picture of itself.
  QPixmapCache::setCacheLimit(128 * 1024);
  setScene(&scene_);
  // So that a pan shifts the pixels that are there, and paints only the new edge.
  viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
  setInteractive(false);
  setFrameShape(NoFrame);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setTransformationAnchor(NoAnchor);
  setViewportUpdateMode(SmartViewportUpdate);
  setMinimumSize(260, 150);
}

PanView::~PanView() { setScene(nullptr); }

void PanView::fit() {
  const QRectF all = scene_.bounds().isEmpty() ? QRectF(0, 0, 400, 200) : scene_.bounds().adjusted(-28, -32, 28, 24);
  const double scale =
      std::clamp(std::min(viewport()->width() / all.width(), viewport()->height() / all.height()), least_zoom, 1.0);
  setTransform(QTransform::fromScale(scale, scale));
  centerOn(all.center());
  stays_fitted_ = true;
  place_minimap();
}

void PanView::zoom_by(double factor, QPoint fixed) {
  const QPointF anchor = mapToScene(fixed);
  const double scale = std::clamp(zoom() * factor, least_zoom, most_zoom);
  setTransform(QTransform::fromScale(scale, scale));
  pan_by(fixed - mapFromScene(anchor));
  place_minimap();
}

void PanView::pan_by(QPoint pixels) {
  keep_view();
  horizontalScrollBar()->setValue(horizontalScrollBar()->value() - pixels.x());
  verticalScrollBar()->setValue(verticalScrollBar()->value() - pixels.y());
}

void PanView::bring_into_view(const QRectF& rect) {
  constexpr double readable = 0.6;
  if (zoom() >= readable && visible_rect().contains(rect)) return;
  keep_view();
  if (zoom() < readable) setTransform(QTransform::fromScale(0.9, 0.9));
  centerOn(rect.center());
  place_minimap();
}

void PanView::redraw_minimap() {
  minimap_->forget_picture();
  place_minimap();
}

void PanView::place_minimap() {
  minimap_->move(width() - minimap_->width() - 10, height() - minimap_->height() - 10);
  minimap_->setVisible(!minimap_->bounds().isEmpty() &&
                       (minimap_->underMouse() || !visible_rect().contains(minimap_->bounds())));
  minimap_->update();
}

bool PanView::start_panning(const QMouseEvent& event) {
  const bool is_modified = is_space_down_ || event.modifiers().testFlag(Qt::AltModifier);
  if (event.button() != Qt::MiddleButton && !(event.button() == Qt::LeftButton && is_modified)) return false;
  pan_point_ = event.pos();
  viewport()->setCursor(Qt::ClosedHandCursor);
  return true;
}

bool PanView::go_on_panning(const QMouseEvent& event) {
  if (pan_point_) pan_by(event.pos() - *std::exchange(pan_point_, event.pos()));
  return pan_point_.has_value();
}

bool PanView::stop_panning() {
  viewport()->unsetCursor();
  return std::exchange(pan_point_, std::nullopt).has_value();
}

void PanView::wheelEvent(QWheelEvent* event) {
  const QPoint turn = event->angleDelta();
  // Two fingers on a touchpad pan, as they do elsewhere.
  const bool is_swipe = event->deviceType() == QInputDevice::DeviceType::TouchPad && !event->pixelDelta().isNull();
  if (is_swipe && !event->modifiers().testFlag(Qt::ControlModifier)) return pan_by(event->pixelDelta());
  if (event->modifiers().testFlag(Qt::ShiftModifier) || turn.y() == 0) return pan_by({(turn.x() + turn.y()) / 2, 0});
  zoom_by(std::pow(1.15, turn.y() / 120.0), event->position().toPoint());
}

void PanView::keyPressEvent(QKeyEvent* event) {
  constexpr int stride = 60;
  switch (event->key()) {
    case Qt::Key_Space: is_space_down_ = true; return viewport()->setCursor(Qt::OpenHandCursor);
    case Qt::Key_Left: return pan_by({stride, 0});
    case Qt::Key_Right: return pan_by({-stride, 0});
    case Qt::Key_Up: return pan_by({0, stride});
    case Qt::Key_Down: return pan_by({0, -stride});
    default: event->ignore();
  }
}

void PanView::keyReleaseEvent(QKeyEvent* event) {
  if (event->key() != Qt::Key_Space || event->isAutoRepeat()) return;
  is_space_down_ = false;
  viewport()->unsetCursor();
}

void PanView::focusOutEvent(QFocusEvent* /*event*/) { is_space_down_ = false; }

void PanView::resizeEvent(QResizeEvent* event) {
  QGraphicsView::resizeEvent(event);
  // A dock that opens must not hide a part of a graph that was all in view.
  const bool was_whole = minimap_->isHidden() && event->oldSize().isValid() && !scene_.cards().empty();
  if (!stays_fitted_ && was_whole) ensureVisible(minimap_->bounds(), 12, 12);
  stays_fitted_ || (was_whole && !visible_rect().contains(minimap_->bounds())) ? fit() : place_minimap();
}

void PanView::changeEvent(QEvent* event) {
  QGraphicsView::changeEvent(event);
  if (event->type() != QEvent::PaletteChange && event->type() != QEvent::StyleChange) return;
  for (CardItem* card : scene_.cards()) card->update();
  minimap_->forget_picture();
}

void PanView::scrollContentsBy(int dx, int dy) {
  QGraphicsView::scrollContentsBy(dx, dy);
  place_minimap();
}

void PanView::drawBackground(QPainter* painter, const QRectF& rect) {
  painter->fillRect(rect.adjusted(-2, -2, 2, 2), theme().canvas);
  double spacing = 20;
  while (spacing * zoom() < 16) spacing *= 2;
  QList<QPointF> dots;
  for (auto row = std::llround(rect.top() / spacing); row <= std::llround(rect.bottom() / spacing); ++row) {
    for (auto column = std::llround(rect.left() / spacing); column <= std::llround(rect.right() / spacing); ++column)
      dots.append(QPointF(column, row) * spacing);
  }
  painter->setPen(QPen(mix(theme().canvas, theme().wire, 0.4), 0));
  painter->drawPoints(dots.constData(), static_cast<int>(dots.size()));
}

}  // namespace ganglion::gui
