// What the readers and writers of IDX, NPY and NPZ files share.
#pragma once

#include "base/readers.hpp"
#include "formats/samples/samples.hpp"

namespace ganglion {

constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyHeader {
  char kind;  // NumPy's letter
  std::size_t item_bytes;
  bool is_big_endian;
  bool is_column_major;
  Shape shape;
};

std::string read_header_part(Reader& file, std::size_t count);
std::int64_t read_size(Reader& file, std::size_t count, bool is_big_endian);

// The rest of the file, which must be just that long.
std::vector<std::byte> read_items(Reader& file, const Shape& shape, std::size_t item_bytes);

NpyHeader read_npy_header(Reader& file);

// `type` is NumPy's code, such as "<f4".
std::string npy_header(const std::string& type, const Shape& shape);

// A complex number becomes its two parts along one more axis, and text becomes labels.
Samples read_npy_values(Reader& file, const NpyHeader& header);

}  // namespace ganglion
