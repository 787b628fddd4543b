// The keys of a Keyboard node. They count only while this observer has the focus, so the editor keeps its shortcuts.
#include <QKeyEvent>

#include "base/text.hpp"
#include "gui/observers/axes.hpp"
#include "gui/observers/colours.hpp"
#include "gui/observers/control_widget.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"
#include "live/controls.hpp"

namespace ganglion::gui {
namespace {

int key_code(const std::string& name) {
  const std::map<std::string, int> named{{"up", Qt::Key_Up},       {"down", Qt::Key_Down},   {"left", Qt::Key_Left},
                                         {"right", Qt::Key_Right}, {"space", Qt::Key_Space}, {"enter", Qt::Key_Return}};
  const auto found = named.find(folded(name));
  return found != named.end() ? found->second : qt(name).toUpper().at(0).unicode();
}

class KeysObserver : public ControlWidget {
 public:
  KeysObserver() {
    setObjectName("keys observer");
    setFocusPolicy(Qt::StrongFocus);
    setCursor(Qt::PointingHandCursor);
  }

  void show_sight(const Sight& now) override {
    const Node& node = now.model->graph.nodes[now.model->owner_of(now.observer.blocks[0])];
    const std::vector<std::string>& names = node.properties.names("keys");
    const bool is_another = names != names_ || now.observer.blocks[0] != sight().observer.blocks[0];
    set_sight(now);
    if (!is_another) return;
    names_ = names;
    down_.resize(names.size());
    release_all();
  }

 protected:
  // Accepting the override keeps a key from the shortcuts.
  bool event(QEvent* event) override {
    if (event->type() == QEvent::ShortcutOverride && is_mine(*static_cast<QKeyEvent*>(event))) {
      event->accept();
      return true;
    }
    return ControlWidget::event(event);
  }

  void keyPressEvent(QKeyEvent* event) override {
    if (event->key() == Qt::Key_Escape) return clearFocus();
    if (!is_mine(*event)) return event->ignore();
    was_played_ = true;
    if (std::exchange(down_[place_of(*event)], 1.0F) == 0) write(down_);
  }

  void keyReleaseEvent(QKeyEvent* event) override {
    if (place_of(*event) == names_.size()) return event->ignore();
    if (!event->isAutoRepeat() && std::exchange(down_[place_of(*event)], 0.0F) != 0) write(down_, true);
  }

  void focusOutEvent(QFocusEvent* /*event*/) override {
    release_all();
    update();
  }

  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    painter.fillRect(rect(), theme().panel);
    painter.setFont(drawing_font(11));
    QRectF rest = room();
    paint_remark(painter, take_footer(rest), hasFocus() ? "Esc stops playing" : "Click here to play", !hasFocus());
    if (const QImage picture = backdrop(); !picture.isNull()) {
      painter.drawImage(centred_in(rest.adjusted(0, 0, 0, -cap_height - 8), picture.size()), picture);
      rest.setTop(rest.bottom() - cap_height);
    }
    paint_caps(painter, rest);
  }

 private:
  static constexpr double cap_height = 26;

  std::size_t place_of(const QKeyEvent& event) const {
    const int code = event.key() == Qt::Key_Enter ? Qt::Key_Return : event.key();
    return std::ranges::find(names_, code, key_code) - names_.begin();
  }

  bool is_mine(const QKeyEvent& event) const {
    return place_of(event) < names_.size() &&
           !event.modifiers().testAnyFlags(Qt::ControlModifier | Qt::AltModifier | Qt::MetaModifier);
  }

  // Also a tap that is still waiting for a step.
  void release_all() {
    if (!std::exchange(was_played_, false)) return;
    std::ranges::fill(down_, 0.0F);
    write(down_);
  }

  void paint_caps(QPainter& painter, const QRectF& place) const {
    constexpr double gap = 5;
    const auto count = static_cast<double>(names_.size());
    const double width = std::min(54.0, (place.width() + gap) / count - gap);
    QRectF cap(place.center().x() - (count * (width + gap) - gap) / 2, place.center().y() - cap_height / 2, width,
               cap_height);
    painter.setRenderHint(QPainter::Antialiasing);
    for (std::size_t key = 0; key < names_.size(); ++key, cap.translate(width + gap, 0)) {
      painter.setPen(hasFocus() ? theme().accent : theme().border);
      painter.setBrush(down_[key] != 0 ? theme().accent : theme().card);
      painter.drawRoundedRect(cap.adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);
      painter.setPen(down_[key] != 0 ? theme().field : hasFocus() ? theme().text : theme().faint);
      painter.drawText(cap, Qt::AlignCenter, sentence(names_[key]));
    }
  }

  std::vector<std::string> names_;
  std::vector<float> down_;
  bool was_played_ = false;
};

}  // namespace

ObserverKind keys_observer() {
  std::vector<Property> options = with_colour_options({});
  options[0].fallback = "ocean";
  return {.name = "keys",
          .title = "Play the keys",
          .options = options,
          .most_blocks = 2,
          .suits = live::is_keyboard,
          .complete = require_backdrop,
          .make_widget = []() -> ObserverWidget* { return new KeysObserver; },
          .csv = values_as_csv};
}

}  // namespace ganglion::gui
