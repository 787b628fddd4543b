#include "gui/window/timeline_bar.hpp"

#include <QHelpEvent>
#include <QMenu>
#include <QPainter>
#include <QToolTip>

#include "base/text.hpp"
#include "gui/dialogs.hpp"
#include "gui/going_back.hpp"
#include "gui/panels/property_form.hpp"
#include "gui/theme.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"
#include "live/validating.hpp"

namespace ganglion::gui {
namespace {

constexpr double handle_radius = 7;

QString moment_text(const live::Moment& moment) {
  return "Step " + qt(with_commas(moment.steps)) + (moment.before.empty() ? "" : ", before " + qt(moment.before));
}

// From an earlier state, it is the change before that one.
const live::Moment* before_last_change(const live::Timeline& timeline) {
  if (timeline.shown == 0) return find_moment(timeline, timeline.before_change);
  const live::Moment* found = nullptr;
  for (const live::Moment& moment : timeline.moments) {
    if (moment.id < timeline.shown && !moment.before.empty()) found = &moment;
  }
  return found;
}

QString present_text(const live::Snapshot& now) {
  if (now.timeline.is_too_large) return "This run is too large to keep its states";
  if (!now.best)
    return now.timeline.moments.empty() ? "The timeline fills as it runs" : "Drag back to an earlier state";
  return QString("Best %1 %2, at step %3")
      .arg(qt(now.best->address), number_text(now.best->score.value), qt(with_commas(now.best->score.step)));
}

}  // namespace

TimelineSlider::TimelineSlider() {
  setObjectName("timeline");
  setAccessibleName("Timeline");
  setOrientation(Qt::Horizontal);
  setFocusPolicy(Qt::StrongFocus);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
  setFixedHeight(22);
  setMinimumWidth(120);
  setRange(0, 0);
}

void TimelineSlider::show_states(const std::vector<live::Moment>& moments, int last_place) {
  const bool are_the_same = std::ranges::equal(moments, moments_, [](const live::Moment& a, const live::Moment& b) {
    return a.id == b.id && a.before == b.before;
  });
  setRange(0, last_place);
  if (are_the_same) return;
  moments_ = moments;
  update();
}

double TimelineSlider::x_of(int place) const {
  return handle_radius + 1 + (width() - 2 * handle_radius - 2) * (maximum() > 0 ? 1.0 * place / maximum() : 1);
}

int TimelineSlider::place_at(double x) const {
  return std::clamp(qRound((x - handle_radius) / (width() - 2 * handle_radius) * maximum()), 0, maximum());
}

bool TimelineSlider::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QAbstractSlider::event(event);
  const auto* help = dynamic_cast<QHelpEvent*>(event);
  const int place = place_at(help->pos().x());
  QToolTip::showText(help->globalPos(), as_tip(place < std::ssize(moments_) ? moment_text(moments_[place]) : "Now"),
                     this);
  return true;
}

void TimelineSlider::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  const double middle = height() / 2.0;
  const auto fill_up_to = [&](double right, const QColor& colour) {
    painter.setBrush(colour);
    painter.drawRoundedRect(QRectF(handle_radius, middle - 2, right - handle_radius, 4), 2, 2);
  };
  fill_up_to(x_of(maximum()), theme().border);
  if (moments_.empty()) return;
  fill_up_to(x_of(value()), mix(theme().border, theme().accent, 0.6));
  for (int place = 0; place < std::ssize(moments_); ++place) {
    const bool is_marked = !moments_[place].before.empty();
    const double reach = is_marked ? 10 : 4;
    painter.fillRect(QRectF(std::round(x_of(place)) - 1, middle - reach, is_marked ? 2 : 1, 2 * reach),
                     is_marked ? theme().warning : theme().faint);
  }
  painter.setBrush(theme().accent);
  if (hasFocus()) painter.setPen(theme().text);
  painter.drawEllipse(QPointF(x_of(value()), middle), handle_radius, handle_radius);
}

void TimelineSlider::mousePressEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton) return;
  setSliderDown(true);
  mouseMoveEvent(event);
}

void TimelineSlider::mouseMoveEvent(QMouseEvent* event) {
  if (isSliderDown()) setValue(place_at(event->position().x()));
}

void TimelineSlider::mouseReleaseEvent(QMouseEvent* /*event*/) { setSliderDown(false); }

// A wheel that passes over it must not stop the run.
void TimelineSlider::wheelEvent(QWheelEvent* event) { event->ignore(); }

TimelineBar::TimelineBar(Document& document, Session& session) : document_(document), session_(session) {
  setMovable(false);
  toggleViewAction()->setVisible(false);
  make_actions();
  where_->setObjectName("moment");
  where_->setTextFormat(Qt::PlainText);
  where_->setContentsMargins(6, 0, 4, 0);
  // Whatever it says, so that the slider keeps its length under the hand.
  where_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  auto* whole = new QWidget;
  auto* row = new QHBoxLayout(whole);
  row->setContentsMargins({});
  row->addWidget(slider_, 1);
  auto* rest = new QWidget;
  auto* beside = new QHBoxLayout(rest);
  beside->setContentsMargins({});
  beside->addWidget(where_, 1);
  drop_button_ = button_for(drop_, Qt::ToolButtonTextOnly);
  beside->addWidget(drop_button_);
  rest->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  rest->setFixedHeight(24);
  row->addWidget(rest, 1);
  whole->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
  addWidget(whole);
  connect(slider_, &QAbstractSlider::valueChanged, this, &TimelineBar::go_to_place);
  // A quick drag may be back at the end before the present has become a state.
  connect(slider_, &QAbstractSlider::sliderReleased, this, [this] { go_to_place(slider_->value()); });
  connect(&session, &Session::refreshed, this, &TimelineBar::refresh);
  refresh();
}

void TimelineBar::make_actions() {
  using Key = QKeySequence;
  const auto move_by = [this](int places) { return [this, places] { slider_->setValue(slider_->value() + places); }; };
  undo_ = make_action(this, "Go back to before the last change", {Key("Ctrl+Alt+Z")}, [this] {
    if (const live::Moment* moment = before_last_change(timeline())) go_to_moment(document_, session_, moment->id);
  });
  drop_ =
      make_action(this, "Drop the earlier curves", {}, [this] { session_.run().send(live::order::DropEarlierRuns{}); });
  take_best_ =
      make_action(this, "Take the best weights", {}, [this] { session_.run().send(live::order::TakeBestWeights{}); });
  auto* saved = new QMenu("Resume saved training", this);
  connect(saved, &QMenu::aboutToShow, this, [this, saved] {
    saved->clear();
    for (const live::SavedTraining& each : session_.snapshot()->saved_training)
      saved->addAction(make_action(saved, "At " + saved_training_text(each), {},
                                   [this, each] { resume_training(document_, session_, each); }));
  });
  saved_ = saved->menuAction();
  menu_actions_ = {saved_,
                   nullptr,
                   make_action(this, "Earlier state", {Key("Ctrl+[")}, move_by(-1)),
                   make_action(this, "Later state", {Key("Ctrl+]")}, move_by(1)),
                   undo_,
                   drop_,
                   nullptr,
                   make_action(this, "Validation…", {}, [this] { show_validation_settings(); }),
                   take_best_};
}

void TimelineBar::go_to_place(int place) {
  if (place >= std::ssize(timeline().moments)) return;
  attempt(window(), "Cannot go back", [&] { go_to_moment(document_, session_, timeline().moments[place].id); });
}

void TimelineBar::show_validation_settings() {
  auto* popup = new QFrame(this, Qt::Popup);
  auto* form = new PropertyForm;
  lay_out_panel(*popup, QBoxLayout::TopToBottom, {12, 12, 12, 12}, 0)->addWidget(form);
  set_look(*popup, "popup");
  for (const Property& option : live::validation_options()) {
    const auto read = [this, key = option.name] {
      const yaml::Value* value = &document_.revision()->project.tree();
      for (const char* step : {"editor", "validation", key.c_str()})
        value = value != nullptr ? value->find(step) : nullptr;
      return value;
    };
    form->add(qt(option.name), option, {read, [this, key = option.name](const std::string& text, int /*gesture*/) {
                                          document_.edit("Change the validation", [&](editing::Draft& draft) {
                                            yaml::Value& plan = draft.editor_section().map_at("validation", true);
                                            plan.set(key, parse_setting(text));
                                            if (text.empty()) plan.erase(key);
                                            if (plan.entries.empty()) draft.editor_section().erase("validation");
                                          });
                                        }});
  }
  form->add_remark(
      "It needs a Dataset or a Text with a 'validation' share. 'every' counts steps, and 'best' names a score such as "
      "net/loss.f1.");
  connect(&document_, &Document::changed, form, &PropertyForm::refresh, Qt::QueuedConnection);
  popup->resize(340, popup->heightForWidth(340));
  show_popup(*popup, mapToGlobal(QPoint(8, -popup->height() - 4)));
}

void TimelineBar::refresh() {
  const live::Snapshot& now = *session_.snapshot();
  const std::vector<live::Moment>& moments = now.timeline.moments;
  const live::Moment* shown = find_moment(now.timeline, now.timeline.shown);
  {
    const QSignalBlocker only_shows(slider_);
    // Until the run goes back, the present has a place after the last state.
    const int last_place = static_cast<int>(moments.size()) - (shown != nullptr ? 1 : 0);
    const bool is_ahead_of_the_run = slider_->isSliderDown() || (session_.run().is_busy() && !now.is_running);
    slider_->show_states(moments, last_place);
    if (!is_ahead_of_the_run)
      slider_->setValue(shown != nullptr ? static_cast<int>(shown - moments.data()) : last_place);
  }
  const QString text = shown != nullptr ? moment_text(*shown) : present_text(now);
  where_->setText(where_->fontMetrics().elidedText(text, Qt::ElideRight, std::max(where_->width() - 12, 200)));
  set_look(*where_, shown != nullptr || now.best ? "" : "faint");
  const live::Moment* marked = before_last_change(now.timeline);
  undo_->setEnabled(marked != nullptr);
  undo_->setText("Go back to before " + (marked != nullptr ? as_menu_text(qt(marked->before)) : "the last change"));
  take_best_->setEnabled(now.best.has_value());
  saved_->setEnabled(!now.saved_training.empty());
  drop_->setEnabled(!now.earlier_runs.empty());
  drop_button_->setVisible(drop_->isEnabled());
}

}  // namespace ganglion::gui
