// Turns frames of one size into a file. Each function throws if it cannot.
#pragma once

#include <QImage>
#include <filesystem>
#include <memory>

namespace ganglion::gui {

class Encoder {
 public:
  Encoder() = default;
  virtual ~Encoder() = default;
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;

  // In the format RGB32.
  virtual void add(const QImage& frame) = 0;
  virtual void finish() = 0;
};

std::unique_ptr<Encoder> make_gif_encoder(const std::filesystem::path& file, QSize size, int fps);

// The file's ending decides its format.
std::unique_ptr<Encoder> make_video_encoder(const std::filesystem::path& file, QSize size, int fps);

// Throws an InputError if it is not installed.
QString find_ffmpeg();

}  // namespace ganglion::gui
