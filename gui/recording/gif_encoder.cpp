// A frame holds only the pixels that have changed, with a palette of their own. That keeps the file small, and what
// stands still does not flicker.
#include <gif_lib.h>

#include <array>
#include <vector>

#include "gui/recording/encoder.hpp"

namespace ganglion::gui {
namespace {

constexpr int see_through = 255;  // the last index of a palette
using Palette = std::array<GifColorType, see_through + 1>;

const QRgb* row_of(const QImage& image, int y) { return reinterpret_cast<const QRgb*>(image.constScanLine(y)); }

// Returns the index of each pixel's colour.
std::vector<GifByteType> quantize(const std::vector<QRgb>& pixels, Palette& palette) {
  std::vector<GifByteType> indices(pixels.size());
  std::array<std::vector<GifByteType>, 3> planes;
  for (const QRgb pixel : pixels) {
    planes[0].push_back(qRed(pixel));
    planes[1].push_back(qGreen(pixel));
    planes[2].push_back(qBlue(pixel));
  }
  int colours = see_through;
  if (!pixels.empty() && GifQuantizeBuffer(pixels.size(), 1, &colours, planes[0].data(), planes[1].data(),
                                           planes[2].data(), indices.data(), palette.data()) == GIF_ERROR)
    throw std::bad_alloc();
  // giflib keeps five bits of a channel, which would tint flat areas. So each colour becomes the mean of its pixels.
  std::array<std::array<std::int64_t, 4>, see_through + 1> sums{};
  for (std::size_t place = 0; place < pixels.size(); ++place) {
    for (std::size_t channel = 0; channel < 3; ++channel) sums[indices[place]][channel] += planes[channel][place];
    ++sums[indices[place]][3];
  }
  for (std::size_t index = 0; index < palette.size(); ++index) {
    const std::int64_t count = std::max<std::int64_t>(1, sums[index][3]);
    const auto mean = [&](int channel) { return static_cast<GifByteType>((sums[index][channel] + count / 2) / count); };
    palette[index] = {mean(0), mean(1), mean(2)};
  }
  return indices;
}

class GifEncoder final : public Encoder {
 public:
  GifEncoder(const std::filesystem::path& file, QSize size, int fps) : fps_(fps) {
    int error = 0;
    gif_.reset(EGifOpenFileName(file.c_str(), false, &error));
    if (!gif_) fail(error);
    EGifSetGifVersion(gif_.get(), true);
    check(EGifPutScreenDesc(gif_.get(), size.width(), size.height(), 8, 0, nullptr));
    constexpr std::string_view application = "NETSCAPE2.0";
    constexpr std::array<GifByteType, 3> loops_for_ever{1, 0, 0};
    check(EGifPutExtensionLeader(gif_.get(), APPLICATION_EXT_FUNC_CODE));
    check(EGifPutExtensionBlock(gif_.get(), static_cast<int>(application.size()), application.data()));
    check(EGifPutExtensionBlock(gif_.get(), static_cast<int>(loops_for_ever.size()), loops_for_ever.data()));
    check(EGifPutExtensionTrailer(gif_.get()));
  }

  void add(const QImage& frame) override {
    const auto is_new = [&](int x, int y) { return last_.isNull() || row_of(frame, y)[x] != row_of(last_, y)[x]; };
    std::vector<QRgb> pixels;
    QPoint low(frame.width(), frame.height());
    QPoint high;
    for (int y = 0; y < frame.height(); ++y) {
      for (int x = 0; x < frame.width(); ++x) {
        if (!is_new(x, y)) continue;
        pixels.push_back(row_of(frame, y)[x]);
        low = {std::min(low.x(), x), std::min(low.y(), y)};
        high = {std::max(high.x(), x), y};
      }
    }
    const QRect box = pixels.empty() ? QRect(0, 0, 1, 1) : QRect(low, high);
    Palette palette{};
    const std::vector<GifByteType> indices = quantize(pixels, palette);
    start_frame(box, palette);
    auto next = indices.begin();
    std::vector<GifByteType> line(box.width());
    for (int y = box.top(); y <= box.bottom(); ++y) {
      for (int x = box.left(); x <= box.right(); ++x) line[x - box.left()] = is_new(x, y) ? *next++ : see_through;
      check(EGifPutLine(gif_.get(), line.data(), box.width()));
    }
    last_ = frame;
  }

  void finish() override {
    if (int error = 0; EGifCloseFile(gif_.release(), &error) == GIF_ERROR) fail(error);
  }

 private:
  struct Closer {
    void operator()(GifFileType* gif) const { EGifCloseFile(gif, nullptr); }
  };

  [[noreturn]] static void fail(int error) {
    const char* cause = GifErrorString(error);
    throw std::runtime_error(std::string("cannot write the GIF: ") + (cause != nullptr ? cause : "unknown error"));
  }

  void check(int result) const {
    if (result == GIF_ERROR) fail(gif_->Error);
  }

  // A GIF counts in hundredths of a second, so the delays differ in order to add up.
  void start_frame(const QRect& box, Palette& palette) {
    const auto delay = static_cast<int>(100 * (frames_ + 1) / fps_ - 100 * frames_ / fps_);
    ++frames_;
    const GraphicsControlBlock control{DISPOSE_DO_NOT, false, delay, see_through};
    std::array<GifByteType, 4> bytes{};
    EGifGCBToExtension(&control, bytes.data());
    check(EGifPutExtension(gif_.get(), GRAPHICS_EXT_FUNC_CODE, static_cast<int>(bytes.size()), bytes.data()));
    const ColorMapObject map{static_cast<int>(palette.size()), 8, false, palette.data()};
    check(EGifPutImageDesc(gif_.get(), box.left(), box.top(), box.width(), box.height(), false, &map));
  }

  std::unique_ptr<GifFileType, Closer> gif_;
  int fps_;
  std::int64_t frames_ = 0;
  QImage last_;
};

}  // namespace

std::unique_ptr<Encoder> make_gif_encoder(const std::filesystem::path& file, QSize size, int fps) {
  return std::make_unique<GifEncoder>(file, size, fps);
}

}  // namespace ganglion::gui
