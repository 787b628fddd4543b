#include "gui/window/run_bar.hpp"

#include <QAbstractItemView>

#include "base/text.hpp"
#include "editing/editor_section.hpp"
#include "gui/dialogs.hpp"
#include "gui/theme.hpp"
#include "gui/training_guard.hpp"
#include "gui/widgets.hpp"
#include "gui/window/machines.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

constexpr std::array<std::optional<DeviceKind>, 3> devices{std::nullopt, DeviceKind::cpu, DeviceKind::cuda};

constexpr const char* another_machine = "Another machine…";
constexpr const char* attach_to_a_run = "Attach to a run…";
constexpr const char* this_machine = "This machine";

const QColor& on_accent() { return theme().field; }

QString speed_text(double limit) {
  return limit == 0 ? "Full speed" : count_text(limit) + (limit == 1 ? " step/s" : " steps/s");
}

}  // namespace

RunBar::RunBar(Document& document, Session& session) : document_(document), session_(session) {
  setMovable(false);
  setIconSize({16, 16});
  setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  toggleViewAction()->setVisible(false);
  make_actions();
  addSeparator();
  add_choices();
  addSeparator();
  auto* figures = new QWidget;
  auto* row = new QHBoxLayout(figures);
  row->setContentsMargins({});
  figures->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
  figures->setMinimumWidth(300);
  addWidget(figures);
  for (QLabel* label : {counters_, state_}) {
    label->setTextFormat(Qt::PlainText);
    label->setContentsMargins(4, 0, 4, 0);

    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    row->addWidget(label, 1);
  }
  state_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  counters_->setObjectName("counters");
  connect(&session, &Session::refreshed, this, &RunBar::refresh);
  connect(&session, &Session::told, this, &RunBar::refresh);
  connect(&session, &Session::busy_changed, this, [this](bool is_busy) {
    is_busy_ = is_busy;
    refresh();
  });
  connect(&document, &Document::changed, this, &RunBar::follow_document);
  connect(&document, &Document::replaced, this, &RunBar::follow_document);
  follow_document();
}

QAction* RunBar::guarded(const QString& text, const QList<QKeySequence>& shortcuts, const std::function<void()>& act) {
  return make_action(this, text, shortcuts, [this, act] {
    if (may_run()) act();
  });
}

bool RunBar::may_run() {
  if (!document_.take_typing()) return false;
  if (document_.revision()->has_errors()) document_.check_files(true);
  if (document_.revision()->has_errors()) Q_EMIT blocked_by_errors();
  return !document_.revision()->has_errors();
}

void RunBar::make_actions() {
  using Key = QKeySequence;
  QAction* start = guarded("Start", {}, [this] { session_.run().run(); });
  run_ = make_action(this, "Run", {Key("F5")},
                     [this, start] { session_.run().will_run() ? session_.run().pause() : start->trigger(); });
  run_->setToolTip("Run or pause (F5)");
  QAction* step = guarded("Step", {Key("F10")}, [this] { session_.run().step(); });
  step_task_ = guarded("Next task", {Key("F11")}, [this] { session_.run().step_task(); });
  QAction* reset = make_action(this, "Reset", {Key("Shift+F5")}, [this] {
    if (!may_drop_training(window(), document_, session_)) return;
    document_.check_files(true);
    session_.run().reset();
  });
  QAction* evaluate = guarded("Evaluate", {Key("F6")}, [this] { session_.run().evaluate(); });
  profile_ = guarded("Profile", {Key("F7")}, [this] { session_.run().profile(); });
  run_to_end_ = guarded("Run to the end", {Key("Ctrl+F5")},
                        [this] { session_.run().run_to(document_.revision()->graph().steps.value_or(0)); });
  QAction* save =
      make_action(this, "Save a checkpoint…", {}, [this] { order_checkpoint(window(), document_, session_); });
  QAction* resume =
      guarded("Resume a checkpoint…", {}, [this] { ask_for_checkpoint("Resume a checkpoint", &live::Run::resume); });
  QAction* load =
      guarded("Load weights…", {}, [this] { ask_for_checkpoint("Load weights", &live::Run::load_weights); });
  menu_actions_ = {run_,     run_to_end_, step,    step_task_, reset,  nullptr,
                   evaluate, profile_,    nullptr, save,       resume, load};
  menu_actions_ += timeline_->menu_actions();

  run_->setIcon(icon(Icon::run, on_accent));
  for (const auto& [action, which] : {std::pair{step, Icon::step},
                                      {step_task_, Icon::step_task},
                                      {reset, Icon::reset},
                                      {evaluate, Icon::evaluate},
                                      {profile_, Icon::profile}})
    action->setIcon(icon(which));
  addActions({run_, step, reset, evaluate});
  set_look(*widgetForAction(run_), "primary");
  widgetForAction(run_)->setFixedWidth(78);
}

void RunBar::ask_for_checkpoint(const QString& title, void (live::Run::*take)(std::filesystem::path)) {
  if (const auto path = ask_what_to_open(window(), title, "Checkpoints (*.safetensors)", folder_for(document_)))
    (session_.run().*take)(*path);
}

void RunBar::add_choices() {
  list_devices();
  connect(&session_, &Session::moved, this, [this] {
    list_devices();
    timeline_->setVisible(session_.remote() == nullptr || !session_.remote()->is_from_command_line());
  });
  device_->setToolTip("Where it runs. A change keeps the weights and the state.");
  device_->setObjectName("device");
  speed_->setToolTip("The speed limit");
  speed_->setObjectName("speed");
  for (QComboBox* box : {device_, speed_}) {
    box->setFixedSize(box == speed_ ? 124 : 112, 26);
    box->setFocusPolicy(Qt::TabFocus);
    addWidget(box);
  }
  connect(device_, &QComboBox::activated, this, &RunBar::choose_in_devices);
  connect(speed_, &QComboBox::activated, this, [this] {
    const double limit = speed_->currentData().toDouble();
    document_.edit("Set the speed limit", [&](editing::Draft& draft) {
      draft.editor_section().set("speed_limit", yaml::Value::scalar(fmt::format("{}", limit)));
      if (limit == 0) draft.editor_section().erase("speed_limit");
    });
  });
}

void RunBar::list_devices() {
  device_->clear();
  device_->addItems({"Any device", "CPU", "GPU"});
  device_->insertSeparator(device_->count());
  device_->addItems({another_machine, attach_to_a_run});
  if (session_.remote() != nullptr) device_->addItem(this_machine);
  device_->view()->setMinimumWidth(device_->view()->sizeHintForColumn(0) + 32);
}

void RunBar::choose_in_devices(int index) {
  if (index < std::ssize(devices)) return choose_device(devices.at(index));
  const QString choice = device_->itemText(index);
  show_device(session_.snapshot()->chosen_device);
  if (choice == another_machine) choose_machine(window(), session_);
  if (choice == attach_to_a_run) Q_EMIT attach_asked();
  if (choice == this_machine) session_.move_to(std::nullopt);
}

void RunBar::show_device(std::optional<DeviceKind> device) {
  const auto index = static_cast<int>(std::ranges::find(devices, device) - devices.begin());
  if (device_->currentIndex() != index) device_->setCurrentIndex(index);
}

void RunBar::choose_device(std::optional<DeviceKind> device) {
  show_device(device);
  session_.run().set_device(device);
}

void RunBar::follow_document() {
  const double limit = document_.section().speed_limit;
  if (speed_->currentData() != QVariant(limit)) {
    speed_->clear();
    for (const double each : std::set<double>{0, 1, 5, 20, 60, 200, 1000, 10'000, limit})
      speed_->addItem(speed_text(each), each);
    speed_->setCurrentIndex(speed_->findData(limit));
  }
  const std::optional<std::int64_t> steps = document_.revision()->graph().steps;
  run_to_end_->setText(steps ? "Run to step " + qt(with_commas(*steps)) : "Run to the end");
  run_to_end_->setVisible(steps.has_value());
  refresh();
}

void RunBar::refresh() {
  const live::Snapshot& now = *session_.snapshot();
  if (std::exchange(shows_running_, now.is_running) != now.is_running) {
    run_->setText(now.is_running ? "Pause" : "Run");
    run_->setIcon(icon(now.is_running ? Icon::pause : Icon::run, on_accent));
  }
  // The run may have refused the device that was chosen.
  if (!session_.run().is_busy()) show_device(now.chosen_device);
  const QString speed = now.steps_per_second < 100
                            ? number_text(now.steps_per_second, 2)
                            : qt(with_commas(std::llround(number_text(now.steps_per_second, 3).toDouble())));
  counters_->setText("Step " + qt(with_commas(now.steps)) +
                     (now.steps_per_second > 0 && now.steps > 0 ? "   ·   " + speed + " steps/s" : ""));
  const bool is_stale = now.is_running && document_.revision()->has_errors();
  const QString link = link_trouble(session_);
  const QString state = !link.isEmpty()                         ? link
                        : is_busy_                              ? "Working…"
                        : is_stale                              ? "Running the last version that had no errors"
                        : now.next_task != 0 && !now.is_running ? "Next: " + qt(now.next_task_name)
                        : now.device.empty()                    ? ""
                                                                : "Runs on the " + qt(now.device);
  state_->setText(state);
  set_look(*state_, is_stale || is_busy_ || !link.isEmpty() ? "doubtful" : "faint");
}

}  // namespace ganglion::gui
