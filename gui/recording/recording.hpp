// A GIF or a video in the making. The user's file stays as it is until the recording is finished.
#pragma once

#include <QTemporaryDir>

#include "formats/output_file.hpp"
#include "gui/recording/encoder.hpp"

namespace ganglion::gui {

class Recording {
 public:
  static constexpr int usual_fps = 20;

  // Throws an InputError at once if it could not be saved in the end.
  Recording(const std::filesystem::path& path, int fps);

  const std::filesystem::path& path() const { return file_.path(); }
  std::int64_t frames() const { return frames_; }
  double seconds() const { return static_cast<double>(frames_) / fps_; }

  // A frame of another size than the first is fitted into that.
  void add(const QImage& frame);

  // Needs a frame. Returns a note if it kept an earlier file under another name.
  std::vector<std::string> finish();

 private:
  OutputFile file_;
  int fps_;
  QTemporaryDir folder_;
  std::filesystem::path draft_;
  std::unique_ptr<Encoder> encoder_;
  QSize size_;
  std::int64_t frames_ = 0;
};

}  // namespace ganglion::gui
