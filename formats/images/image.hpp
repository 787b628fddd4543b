// Pictures as a viewer shows them: upright, on white, with 8 or 16 bits for each channel.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace ganglion {

struct Image {
  int channels;  // 1 or 3
  int height;
  int width;
  std::vector<std::uint16_t> values;  // a plane for each channel
  unsigned white = 255;               // or 65535
};

// Each takes a file's first bytes.
bool is_png(std::string_view start);
bool is_jpeg(std::string_view start);

// Errors give the cause; callers add the file's name.
Image decode_image(std::string_view content);

// Stretches it. Shrinking averages over the pixels that it covers.
Image fitted(Image image, int channels, int height, int width);

// What the decoders give, with the channels of a pixel together. 2 and 4 channels end in alpha.
struct Pixels {
  int channels;
  int height;
  int width;
  std::vector<std::uint8_t> values;
  int orientation = 1;       // as Exif numbers them
  bool has_16_bits = false;  // so each value is two bytes, the high one first

  // Throws an InputError if it is too large.
  static Pixels of_size(int channels, std::int64_t height, std::int64_t width);
};

Pixels decode_png(std::string_view content);
Pixels decode_jpeg(std::string_view content);

// From the TIFF structure of an Exif block. It is 1 if none can be found.
int exif_orientation(std::string_view tiff);

}  // namespace ganglion
