// Pipes the frames to ffmpeg.
#include <QFile>
#include <QProcess>
#include <QStandardPaths>

#include "base/error.hpp"
#include "gui/recording/encoder.hpp"

namespace ganglion::gui {
namespace {

class VideoEncoder final : public Encoder {
 public:
  VideoEncoder(const std::filesystem::path& file, QSize size, int fps) {
    const QString sides = QString("%1x%2").arg(size.width()).arg(size.height());
    // Most players need yuv420p, which needs even sides.
    ffmpeg_.start(find_ffmpeg(),
                  {"-loglevel", "error", "-f", "rawvideo", "-pixel_format", "rgb32", "-video_size", sides, "-framerate",
                   QString::number(fps), "-i", "pipe:0", "-vf", "crop=trunc(iw/2)*2:trunc(ih/2)*2:0:0", "-pix_fmt",
                   "yuv420p", "file:" + QFile::decodeName(file.c_str())});
    if (!ffmpeg_.waitForStarted())
      throw std::runtime_error("cannot start ffmpeg: " + ffmpeg_.errorString().toStdString());
  }

  ~VideoEncoder() override {
    ffmpeg_.kill();
    ffmpeg_.waitForFinished();
  }
  VideoEncoder(const VideoEncoder&) = delete;
  VideoEncoder& operator=(const VideoEncoder&) = delete;

  void add(const QImage& frame) override {
    constexpr qint64 most_waiting_bytes = qint64{1} << 26U;
    if (ffmpeg_.state() != QProcess::Running) fail();
    ffmpeg_.write(reinterpret_cast<const char*>(frame.constBits()), frame.sizeInBytes());
    while (ffmpeg_.bytesToWrite() > most_waiting_bytes) {
      if (!ffmpeg_.waitForBytesWritten(-1)) fail();
    }
  }

  void finish() override {
    ffmpeg_.closeWriteChannel();
    ffmpeg_.waitForFinished(-1);
    if (ffmpeg_.exitStatus() != QProcess::NormalExit || ffmpeg_.exitCode() != 0) fail();
  }

 private:
  [[noreturn]] void fail() {
    ffmpeg_.waitForFinished(1000);
    throw std::runtime_error("ffmpeg failed: " + ffmpeg_.readAllStandardError().trimmed().right(400).toStdString());
  }

  QProcess ffmpeg_;
};

}  // namespace

QString find_ffmpeg() {
  QString program = QStandardPaths::findExecutable("ffmpeg");
  if (program.isEmpty())
    refuse("a video needs the program ffmpeg, which is not on the PATH; install it, or record a .gif");
  return program;
}

std::unique_ptr<Encoder> make_video_encoder(const std::filesystem::path& file, QSize size, int fps) {
  return std::make_unique<VideoEncoder>(file, size, fps);
}

}  // namespace ganglion::gui
