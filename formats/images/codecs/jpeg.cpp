// jpeglib.h needs FILE and size_t declared before it.
#include <cstdio>
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <array>
#include <memory>

#include "base/error.hpp"
#include "formats/images/image.hpp"

namespace ganglion {
namespace {

[[noreturn]] void refuse_damage(j_common_ptr decoder) {
  std::array<char, JMSG_LENGTH_MAX> cause{};
  decoder->err->format_message(decoder, cause.data());
  refuse("its JPEG data cannot be read ({})", cause.data());
}

// libjpeg would only warn of lost data, and paint the rest grey.
void judge_message(j_common_ptr decoder, int level) {
  const int code = decoder->err->msg_code;
  const bool is_harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
                           code == JWRN_NOT_SEQUENTIAL;
  if (level < 0 && !is_harmless) refuse_damage(decoder);
}

// Adobe's programs store the inks inverted.
void append_inks(const std::vector<std::uint8_t>& inks, bool is_inverted, Pixels& pixels) {
  const auto light = [&](std::size_t index) { return is_inverted ? inks[index] : 255 - inks[index]; };
  for (std::size_t index = 0; index < inks.size(); ++index) {
    if (index % 4 != 3) pixels.values.push_back((light(index) * light(index | 3U) + 127) / 255);
  }
}

}  // namespace

Pixels decode_jpeg(std::string_view content) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct decoder{};
  decoder.err = jpeg_std_error(&errors);
  errors.error_exit = refuse_damage;
  errors.emit_message = judge_message;
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> owner(&decoder, jpeg_destroy_decompress);
  jpeg_create_decompress(&decoder);
  jpeg_mem_src(&decoder, reinterpret_cast<const unsigned char*>(content.data()), content.size());
  jpeg_save_markers(&decoder, JPEG_APP0 + 1, 0xFFFF);
  jpeg_read_header(&decoder, TRUE);
  Pixels pixels = Pixels::of_size(decoder.num_components == 1 ? 1 : 3, decoder.image_height, decoder.image_width);
  for (jpeg_saved_marker_ptr marker = decoder.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view block(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (block.starts_with("Exif") && block.size() > 6) pixels.orientation = exif_orientation(block.substr(6));
  }
  if (decoder.out_color_space == JCS_UNKNOWN) refuse("its JPEG colour space is unknown");
  jpeg_start_decompress(&decoder);
  std::vector<std::uint8_t> line(std::size_t{decoder.output_width} * decoder.output_components);
  for (JSAMPROW start = line.data(); decoder.output_scanline < decoder.output_height;) {
    jpeg_read_scanlines(&decoder, &start, 1);
    if (decoder.out_color_space == JCS_CMYK) {
      append_inks(line, decoder.saw_Adobe_marker != 0, pixels);
    } else {
      pixels.values.insert(pixels.values.end(), line.begin(), line.end());
    }
  }
  return pixels;
}

}  // namespace ganglion
