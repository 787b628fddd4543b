#include <png.h>

#include <cstring>
#include <memory>

#include "base/error.hpp"
#include "formats/images/image.hpp"

namespace ganglion {
namespace {

// libpng's errors unwind through its C frames, which hold nothing but what `Decoder` frees.
struct Decoder {
  Decoder()
      : png(png_create_read_struct(
            PNG_LIBPNG_VER_STRING, nullptr,
            [](png_structp, const char* cause) { refuse("its PNG data is damaged ({})", cause); },
            [](png_structp, const char* /*warning*/) {})),
        info(png_create_info_struct(png)) {
    if (info == nullptr) throw std::bad_alloc();
  }
  ~Decoder() { png_destroy_read_struct(&png, &info, nullptr); }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  png_structp png;
  png_infop info;
};

void take_bytes(png_structp png, png_bytep to, std::size_t count) {
  std::string_view& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > rest.size()) refuse("its PNG data is cut short");
  std::memcpy(to, rest.data(), count);
  rest.remove_prefix(count);
}

}  // namespace

Pixels decode_png(std::string_view content) {
  constexpr std::size_t best_compression =
      std::size_t{8} * 1032;  // pixels for a byte, at a bit each and deflate's limit
  const std::size_t most_pixels = content.size() * best_compression;
  const Decoder decoder;
  png_structp png = decoder.png;
  png_set_read_fn(png, &content, take_bytes);
  png_read_info(png, decoder.info);
  png_set_expand(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, decoder.info);
  Pixels pixels = Pixels::of_size(png_get_channels(png, decoder.info), png_get_image_height(png, decoder.info),
                                  png_get_image_width(png, decoder.info));
  pixels.has_16_bits = png_get_bit_depth(png, decoder.info) == 16;
  if (std::size_t{1} * pixels.height * pixels.width > most_pixels) refuse("its PNG data is cut short");
  const std::size_t line = png_get_rowbytes(png, decoder.info);
  pixels.values.resize(line * pixels.height);
  for (int row = 0; row < passes * pixels.height; ++row)
    png_read_row(png, &pixels.values[row % pixels.height * line], nullptr);
  png_read_end(png, decoder.info);
  png_uint_32 length = 0;
  if (png_bytep exif = nullptr; png_get_eXIf_1(png, decoder.info, &length, &exif) != 0)
    pixels.orientation = exif_orientation({reinterpret_cast<const char*>(exif), length});
  return pixels;
}

}  // namespace ganglion
