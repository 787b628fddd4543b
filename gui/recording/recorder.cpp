#include "gui/recording/recorder.hpp"

#include <QPointer>

#include "base/text.hpp"
#include "gui/dialogs.hpp"
#include "gui/icons.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {

Recorder::Recorder(QWidget& subject, Session& session) : subject_(subject), session_(session) {
  setObjectName("Stop recording");
  setToolTip("Stop recording, and save");
  setIcon(gui::icon(Icon::dot, []() -> const QColor& { return theme().error; }));
  setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  setFocusPolicy(Qt::NoFocus);
  setFixedHeight(20);  // so that the subject keeps its size when this appears
  set_look(*this, "tight");
  hide();
  timer_.setTimerType(Qt::PreciseTimer);
  connect(&timer_, &QTimer::timeout, this, &Recorder::take_frame);
  connect(this, &QToolButton::clicked, this, &Recorder::stop);
}

// The window is closing, so only the terminal can be told.
Recorder::~Recorder() {
  try {
    if (!recording_) return;
    for (const std::string& note : recording_->finish()) qWarning("%s", note.c_str());
  } catch (const std::exception& error) {
    qWarning("%s", error.what());
  }
}

void Recorder::ask_and_start(const std::filesystem::path& proposal) {
  const QPointer<Recorder> alive = this;
  QWidget* owner = window()->parentWidget() != nullptr ? window()->parentWidget() : window();
  const auto path = ask_where_to_save(owner, "Record as .gif, .mp4 or .webm", "Recordings", "gif", proposal);
  if (path && alive) attempt(owner, "Cannot record", [&] { start(*path); });
}

void Recorder::start(const std::filesystem::path& path) {
  recording_ = std::make_unique<Recording>(path, Recording::usual_fps);
  shown_.reset();
  show();
  timer_.start(1000 / Recording::usual_fps);
  take_frame();
}

// The time in which nothing runs or changes is left out.
void Recorder::take_frame() {
  const bool is_new = std::exchange(shown_, session_.snapshot()) != session_.snapshot();
  if (!is_new && !shown_->is_running) return;
  if (is_new) frame_ = subject_.grab().toImage();
  try {
    recording_->add(frame_);
    setText(QString("Stop · %1 s").arg(static_cast<int>(recording_->seconds())));
  } catch (const std::exception& error) {
    recording_.reset();
    stop();
    tell_failure(error);
  }
}

void Recorder::stop() {
  timer_.stop();
  hide();
  const std::unique_ptr<Recording> recording = std::move(recording_);
  if (!recording) return;
  try {
    for (const std::string& note : recording->finish()) Q_EMIT session_.told({live::Message::Kind::warning, note});
    Q_EMIT session_.told(
        {live::Message::Kind::result,
         fmt::format("Saved {} to {}", counted(recording->frames(), "frame"), recording->path().string())});
  } catch (const std::exception& error) {
    tell_failure(error);
  }
}

void Recorder::tell_failure(const std::exception& error) {
  Q_EMIT session_.told({live::Message::Kind::error, fmt::format("The recording is not saved: {}", error.what())});
}

}  // namespace ganglion::gui
