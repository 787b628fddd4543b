#include "gui/recording/recording.hpp"

#include <QPainter>

#include "base/error.hpp"
#include "base/readers.hpp"
#include "base/text.hpp"
#include "formats/arrays/array.hpp"
#include "gui/theme.hpp"

namespace ganglion::gui {
namespace {

std::string ending_of(const std::filesystem::path& path) { return folded(path.extension().string()); }

std::string signature_for(const std::filesystem::path& path) {
  if (ending_of(path) == ".gif") return "GIF8";
  if (ending_of(path) != ".mp4" && ending_of(path) != ".webm")
    refuse("a recording needs a name that ends in .gif, .mp4 or .webm, not '{}'", path.filename().string());
  find_ffmpeg();
  return ending_of(path) == ".mp4" ? "ftyp" : "\x1A\x45\xDF\xA3";
}

QImage fitted_into(const QImage& frame, QSize size) {
  if (frame.size() == size) return frame.convertToFormat(QImage::Format_RGB32);
  QImage fitted(size, QImage::Format_RGB32);
  fitted.fill(theme().panel);
  QRect place({}, frame.size().scaled(size, Qt::KeepAspectRatio));
  place.moveCenter(fitted.rect().center());
  QPainter(&fitted).drawImage(place, frame.scaled(place.size(), Qt::IgnoreAspectRatio, Qt::SmoothTransformation));
  return fitted;
}

}  // namespace

Recording::Recording(const std::filesystem::path& path, int fps)
    : file_(path, FileKind::picture, signature_for(path)), fps_(fps) {
  if (!folder_.isValid()) refuse("cannot make a temporary folder: {}", folder_.errorString().toStdString());
  draft_ = std::filesystem::path(folder_.path().toStdString()) / ("recording" + ending_of(path));
}

void Recording::add(const QImage& frame) {
  if (!encoder_) {
    size_ = frame.size();
    encoder_ = (draft_.extension() == ".gif" ? make_gif_encoder : make_video_encoder)(draft_, size_, fps_);
  }
  encoder_->add(fitted_into(frame, size_));
  ++frames_;
}

std::vector<std::string> Recording::finish() {
  encoder_->finish();
  return file_.replace(as_text(MappedFile(draft_).bytes));
}

}  // namespace ganglion::gui
