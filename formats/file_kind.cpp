#include "formats/file_kind.hpp"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"

namespace ganglion {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::size_t offset;
  std::string_view signature;
  std::string_view name;
  std::string_view remedy;  // that gives a table or an array
};

constexpr std::string_view unpack = "unpack it, and name what was in it";
constexpr std::string_view as_csv = "save its table as CSV";
constexpr std::string_view as_npy = "save its values as NPY or NPZ";
constexpr std::string_view as_png = "save it as PNG";
constexpr std::string_view as_wav = "save it as WAV";
constexpr std::string_view by_pandas =
    "read it with pandas and give the DataFrame to a Dataset in Python, or save its table as CSV";
constexpr std::string_view as_cifar = "save its arrays as NPY or NPZ, or for CIFAR take the binary version";

constexpr auto kinds = std::to_array<Signature>({
    {257, "ustar", "a tar archive", unpack},
    {0, "BZh", "a bz2 archive", unpack},
    {1, "7zXZ", "an xz archive", unpack},
    {0, "\x28\xB5\x2F\xFD", "a Zstandard archive", unpack},
    {0, "7z\xBC\xAF", "a 7z archive", unpack},
    {0, "Rar!", "a RAR archive", unpack},
    {0, "\xD0\xCF\x11\xE0", "an Excel workbook or a Word document", as_csv},
    {0, "%PDF", "a PDF document", as_csv},
    {0, "PAR1", "a Parquet file", by_pandas},
    {0, "ARROW1", "an Arrow or Feather file", by_pandas},
    {0, "SQLite format", "an SQLite database", as_csv},
    {0, "\x89HDF", "an HDF5 file", as_npy},
    {0, "MATLAB 5", "a MATLAB file", as_npy},
    {0, "\x80\x02", "a Python pickle", as_cifar},
    {0, "\x80\x03", "a Python pickle", as_cifar},
    {0, "\x80\x04", "a Python pickle", as_cifar},
    {0, "\x80\x05", "a Python pickle", as_cifar},
    {0, "fLaC", "a FLAC sound", as_wav},
    {0, "OggS", "an Ogg sound", as_wav},
    {0, "ID3", "an MP3 sound", as_wav},
    {4, "ftyp", "an MP4 video or a HEIF image", as_npy},
    {0, "GIF8", "a GIF image", as_png},
    {8, "WEBP", "a WebP image", as_png},
    {0, "II*\0"sv, "a TIFF image", as_png},
    {0, "MM\0*"sv, "a TIFF image", as_png},
    // A Dataset reads these.
    {0, "PK\3\4", "a ZIP archive, such as an NPZ or XLSX file", ""},
    {8, "WAVE", "a WAV sound", ""},
    {0, "\x93NUMPY", "an NPY array", ""},
    {0, "\x89PNG", "a PNG image", ""},
    {0, "\xFF\xD8\xFF", "a JPEG image", ""},
});

bool is_control(unsigned code) {
  return code < ' ' && "\t\n\v\f\r\x1A\x1B"sv.find(static_cast<char>(code)) == ""sv.npos;
}

// A table may well start with PAR1 or ID3, so a signature counts only among bytes that no text has.
const Signature* find_signature(std::string_view start) {
  start = start.substr(0, signature_bytes);
  const bool has_controls = std::ranges::any_of(start, [](unsigned char byte) { return is_control(byte); });
  const auto* const kind = std::ranges::find_if(kinds, [&](const Signature& each) {
    return start.size() > each.offset && start.substr(each.offset).starts_with(each.signature) &&
           (has_controls || each.signature == "%PDF");
  });
  return kind == kinds.end() ? nullptr : kind;
}

// A stray control character is damage, which the reader tells with its line.
bool looks_binary(std::string_view start) {
  try {
    const std::string text = TextDecoder().decode(std::string(start.substr(0, signature_bytes)));
    // One in ten random bytes is such a character.
    const auto controls = std::ranges::count_if(text, [](unsigned char byte) { return is_control(byte); });
    return controls >= 3 && 32 * controls > std::ssize(text);
  } catch (const InputError&) {
    return true;
  }
}

bool is_json(std::string_view text) {
  if (!text.starts_with('{') && !text.starts_with('[')) return false;
  const std::string_view inside = trimmed(text.substr(1, signature_bytes));
  return inside.starts_with('"') || inside.starts_with('{') || inside.starts_with('[') ||
         text.find_first_of("\r\n") == 1 || nlohmann::json::accept(text.substr(0, text.find_first_of("\r\n")));
}

}  // namespace

void require_text(std::string_view start) {
  if (const Signature* kind = find_signature(start))
    refuse("it is {}, not text{}{}", kind->name, kind->remedy == unpack ? "; " : "",
           kind->remedy == unpack ? unpack : "");
  if (looks_binary(start)) refuse("it is a binary file, not text");
}

void refuse_foreign_data(std::string_view start) {
  if (const Signature* kind = find_signature(start); kind != nullptr && !kind->remedy.empty())
    refuse("it is {}; {}", kind->name, kind->remedy);
}

void refuse_markup(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  if (is_json(text))
    refuse("it is JSON, but not JSON Lines with one object on each line; save its records as that or as CSV");
  const std::string start = folded(text.substr(0, 9));
  if (start.starts_with("<?xml") || start.starts_with("<html") || start == "<!doctype")
    refuse("it is XML or HTML, not a table; save its records as CSV");
}

}  // namespace ganglion
