// Records a widget as the user sees it. It is itself the button that stops the recording, and shows only during one.
#pragma once

#include <QToolButton>

#include "gui/recording/recording.hpp"
#include "gui/session.hpp"

namespace ganglion::gui {

class Recorder : public QToolButton {
 public:
  Recorder(QWidget& subject, Session& session);
  // It saves what it has.
  ~Recorder() override;
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  bool is_recording() const { return recording_ != nullptr; }
  void ask_and_start(const std::filesystem::path& proposal);
  void stop();

 private:
  void start(const std::filesystem::path& path);
  void take_frame();
  void tell_failure(const std::exception& error);

  QWidget& subject_;
  Session& session_;
  std::unique_ptr<Recording> recording_;
  std::shared_ptr<const live::Snapshot> shown_;
  QImage frame_;
  QTimer timer_;
};

}  // namespace ganglion::gui
