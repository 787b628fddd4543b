// The picture of a Drawing node, on which the mouse paints.
#include <QLabel>
#include <QMouseEvent>
#include <QToolButton>
#include <cmath>

#include "gui/observers/axes.hpp"
#include "gui/observers/colours.hpp"
#include "gui/observers/control_widget.hpp"
#include "gui/session.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"
#include "live/controls.hpp"

namespace ganglion::gui {
namespace {

double distance_to(const QLineF& line, QPointF point) {
  const QPointF along = line.p2() - line.p1();
  const double share =
      QPointF::dotProduct(point - line.p1(), along) / std::max(QPointF::dotProduct(along, along), 1e-12);
  return QLineF(line.pointAt(std::clamp(share, 0.0, 1.0)), point).length();
}

class DrawingObserver : public ControlWidget {
 public:
  DrawingObserver() {
    setObjectName("drawing observer");
    setCursor(Qt::CrossCursor);
    setContextMenuPolicy(Qt::PreventContextMenu);  // the right button erases
    clear_->setText("Clear");
    clear_->setObjectName("Clear");
    clear_->setFocusPolicy(Qt::NoFocus);
    set_look(*clear_, "link");
    connect(clear_, &QToolButton::clicked, this, [this] { wipe(false); });
    waiting_->setParent(this);
    waiting_->setObjectName("needs a step");
    waiting_->setWordWrap(false);
    waiting_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    waiting_->hide();
  }

  // The run has the last word, except while it has yet to hear of a stroke.
  void show_sight(const Sight& now) override {
    set_sight(now);
    clear_->setVisible(keeps_strokes());
    if (drawn_at_ != now.snapshot->steps && !is_run_behind()) drawn_at_.reset();
    waiting_->setVisible(drawn_at_ == now.snapshot->steps && !now.snapshot->is_running);
    const bool is_ahead = std::ssize(ink_) == block().size() && (pen_ || is_run_behind());
    if (is_ahead) return;
    ink_.assign(block().size(), 0);
    if (now.values()->shape == block().shape) std::ranges::copy(now.values()->values<float>(), ink_.begin());
  }

 protected:
  void mousePressEvent(QMouseEvent* event) override {
    pen_ = in_pixels(event->position());
    mouseMoveEvent(event);
  }

  void mouseMoveEvent(QMouseEvent* event) override {
    if (!pen_) return;
    const QPointF point = in_pixels(event->position());
    stroke({*std::exchange(pen_, point), point}, event->buttons().testFlag(Qt::RightButton));
  }

  void mouseReleaseEvent(QMouseEvent* /*event*/) override { lift_pen(); }
  void hideEvent(QHideEvent* /*event*/) override { lift_pen(); }

  void resizeEvent(QResizeEvent* /*event*/) override {
    clear_->adjustSize();
    clear_->move(10, height() - clear_->height() - 4);
    waiting_->setGeometry(remark_line().toRect());
  }

  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    painter.fillRect(rect(), theme().panel);
    painter.fillRect(sheet().adjusted(-1, -1, 1, 1), theme().border);
    painter.fillRect(sheet(), Qt::black);
    const QImage picture = backdrop();
    if (!picture.isNull()) painter.drawImage(sheet(), picture);
    QImage marks(pixels(), QImage::Format_ARGB32);
    const QColor colour = picture.isNull() ? QColor(Qt::white) : theme().accent;
    std::ranges::transform(ink_, reinterpret_cast<QRgb*>(marks.bits()), [&](float value) {
      return qRgba(colour.red(), colour.green(), colour.blue(), qRound(255 * std::clamp(value, 0.0F, 1.0F)));
    });
    painter.drawImage(sheet(), marks);
    painter.setFont(drawing_font(11));
    if (waiting_->isVisible()) return;
    paint_remark(painter, remark_line(),
                 keeps_strokes() ? "drag to draw, right button erases" : "drag over the picture", false);
  }

 private:
  bool keeps_strokes() const { return sight().options().boolean("keep"); }
  QSize pixels() const { return {static_cast<int>(block().shape[3]), static_cast<int>(block().shape[2])}; }
  QRectF sheet() const { return centred_in(room().adjusted(0, 1, 0, -line_height - 4), pixels()); }
  QPointF in_pixels(QPointF point) const { return (point - sheet().topLeft()) * pixels().width() / sheet().width(); }

  QRectF remark_line() const {
    QRectF rest = room();
    return take_footer(rest).adjusted(clear_->isHidden() ? 0 : clear_->width() + 6, 0, 0, 0);
  }

  // Only a step computes anything from it, and a step may train, so that is the user's to take.
  void send_ink(bool after_a_step) {
    live::Run& run = session().run();
    drawn_at_ = run.snapshot()->steps;
    write(ink_, after_a_step);
    if (run.will_run() || std::exchange(has_explained_, true)) return;
    Q_EMIT session().told({live::Message::Kind::warning,
                           "While the run is paused, the other observers do not follow your drawing. Press F10 to "
                           "take one step with it, or F5 to run."});
  }

  // The brush's edge is one pixel wide.
  void stroke(const QLineF& line, bool erases) {
    const double reach = sight().options().precise_number("brush") / 2 + 0.5;
    const double ink = sight().options().precise_number("ink");
    const QRect box = QRectF(line.p1(), line.p2()).normalized().adjusted(-reach, -reach, reach, reach).toAlignedRect() &
                      QRect({}, pixels());
    bool has_changed = false;
    for (int y = box.top(); y <= box.bottom(); ++y) {
      for (int x = box.left(); x <= box.right(); ++x) {
        const double cover = std::clamp(reach - distance_to(line, {x + 0.5, y + 0.5}), 0.0, 1.0);
        float& value = ink_[y * pixels().width() + x];
        const float next =
            erases ? std::min(value, static_cast<float>(1 - cover)) : std::max(value, static_cast<float>(ink * cover));
        has_changed = std::exchange(value, next) != next || has_changed;
      }
    }
    if (has_changed) send_ink(false);
  }

  void lift_pen() {
    if (std::exchange(pen_, std::nullopt) && !keeps_strokes()) wipe(true);
  }

  void wipe(bool after_a_step) {
    std::ranges::fill(ink_, 0.0F);
    send_ink(after_a_step);
  }

  QToolButton* clear_ = new QToolButton(this);
  QLabel* waiting_ = plain_label("Needs a step: F10", "doubtful");
  std::optional<std::int64_t> drawn_at_;  // the step, until another has seen the drawing
  bool has_explained_ = false;
  std::vector<float> ink_;
  std::optional<QPointF> pen_;  // where it is down, in the picture's pixels
};

}  // namespace

ObserverKind drawing_observer() {
  using enum PropertyType;
  return {
      .name = "drawing",
      .title = "Draw on it",
      .options = with_colour_options(
          {{.name = "brush",
            .type = number,
            .help = "its width in pixels",
            .fallback = "2",
            .least = 0.5,
            .most = 1024},
           {.name = "ink", .type = number, .help = "the value that it paints", .fallback = "1", .least = 0, .most = 1},
           {.name = "keep",
            .type = boolean,
            .help = "whether a stroke stays when you let go of the button",
            .fallback = "true"}}),
      .most_blocks = 2,
      .suits = live::is_drawing,
      .complete = require_backdrop,
      .make_widget = []() -> ObserverWidget* { return new DrawingObserver; },
      .csv = values_as_csv};
}

}  // namespace ganglion::gui
