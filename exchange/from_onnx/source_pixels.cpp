// The last digit of a coordinate decides which pixel is the nearest, so this computes in float32, as ONNX Runtime does.
#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "exchange/from_onnx/operation.hpp"

namespace ganglion::exchange {
namespace {

float coordinate(const std::string& mode, float place, float length, float places, float scale) {
  if (mode == "asymmetric") return place / scale;
  if (mode == "tf_half_pixel_for_nn") return (place + 0.5F) / scale;
  if (mode == "pytorch_half_pixel" && places == 1) return 0;
  if (mode == "half_pixel" || mode == "pytorch_half_pixel") return (place + 0.5F) / scale - 0.5F;
  if (mode != "align_corners") refuse("Ganglion has no counterpart of its mode {}", quoted_start(mode));
  return places == 1 ? 0 : place * (length - 1) / (places - 1);
}

double nearest(const std::string& rounding, double pixel) {
  constexpr double tie = 1e-6;
  if (rounding == "floor") return std::floor(pixel);
  if (rounding == "ceil") return std::ceil(pixel);
  if (rounding == "round_prefer_ceil") return std::floor(pixel + 0.5 + tie);
  if (rounding != "round_prefer_floor") refuse("there is no nearest_mode {}", quoted_start(rounding));
  return std::ceil(pixel - 0.5 - tie);
}

}  // namespace

std::vector<double> source_pixels(const Operation& operation, std::int64_t length, std::int64_t places, float scale) {
  constexpr int first_with_modes = 11;
  const bool is_old = operation.opset < first_with_modes;
  const std::string mode = operation.text("coordinate_transformation_mode", is_old ? "asymmetric" : "half_pixel");
  const std::string rounding = operation.text("nearest_mode", !is_old     ? "round_prefer_floor"
                                                              : scale < 1 ? "ceil"
                                                                          : "floor");
  const bool is_nearest = operation.text("mode", "nearest") == "nearest";
  // PyTorch and ONNX Runtime align the corners of the size rounded down, and ONNX's reference those of the fraction.
  const float size = static_cast<float>(length) * scale;
  if (mode == "align_corners" && std::abs(size - static_cast<float>(places)) > 0.01F && !operation.has(pytorch_mark))
    refuse("runtimes differ on where corners lie at a size of {}; give it whole sizes", size);
  std::vector<double> pixels;
  for (std::int64_t place = 0; place < places; ++place) {
    const auto at = static_cast<float>(place);
    const double pixel = coordinate(mode, at, static_cast<float>(length), static_cast<float>(places), scale);
    pixels.push_back(
        scale == 1 ? at
                   : std::clamp(is_nearest ? nearest(rounding, pixel) : pixel, 0.0, static_cast<double>(length - 1)));
  }
  return pixels;
}

}  // namespace ganglion::exchange
