#include "formats/array_file.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <string_view>

#include "formats/error.hpp"
#include "formats/files.hpp"
#include "formats/text.hpp"
#include "formats/yaml.hpp"

namespace ganglion {
namespace {

using enum ElementType;

std::string read_header_part(FileReader& file, std::size_t count) {
  std::string text = file.read_text(count);
  if (text.size() < count) refuse("it ends inside its header");
  return text;
}

std::int64_t read_size(FileReader& file, std::size_t count, bool big_endian) {
  std::string bytes = read_header_part(file, count);
  if (big_endian) std::ranges::reverse(bytes);
  std::int64_t size = 0;
  std::memcpy(&size, bytes.data(), count);
  return size;
}

Array read_values(FileReader& file, ElementType type, const Shape& shape, bool big_endian) {
  const std::size_t size = element_count(shape) * element_size(type);
  Array array{type, shape, file.read_up_to(size)};
  if (array.bytes.size() < size) {
    refuse("it is cut short: the shape {} needs {} bytes of values, and it has {}", shape_text(shape), size,
           array.bytes.size());
  }
  // Reading past the end also makes zlib verify its checksum.
  if (!file.read_up_to(1).empty()) refuse("it holds more values than its shape {} allows", shape_text(shape));
  if (big_endian) swap_byte_order(array);
  return array;
}

Array read_idx(FileReader& file, char type_code, unsigned char rank) {
  const std::map<char, ElementType> types{{8, u8}, {9, i8}, {11, i16}, {12, i32}, {13, f32}, {14, f64}};
  if (!types.contains(type_code)) refuse("its IDX type code {:#04x} is unknown", static_cast<unsigned char>(type_code));
  Shape shape(rank);
  for (std::int64_t& size : shape) size = read_size(file, 4, true);
  return read_values(file, types.at(type_code), shape, true);
}

Array from_column_major(const Array& array) {
  Array result = Array::zeros(array.type, array.shape);
  const std::size_t size = element_size(array.type);
  const std::int64_t count = element_count(array.shape);
  for (std::int64_t from = 0; from < count; ++from) {
    std::int64_t to = 0;
    std::int64_t rest = from;
    for (const std::int64_t length : array.shape) {
      to = to * length + rest % length;
      rest /= length;
    }
    std::memcpy(&result.bytes[to * size], &array.bytes[from * size], size);
  }
  return result;
}

// The header is a Python dictionary, which is YAML once its tuples are lists.
yaml::Value parse_npy_header(std::string text) {
  std::ranges::replace(text, '(', '[');
  std::ranges::replace(text, ')', ']');
  try {
    yaml::Value header = yaml::parse(text);
    const bool whole = header.find("descr") && header.find("fortran_order") && header.find("shape");
    if (whole && header.find("shape")->is_list() && parse_boolean(header.find("fortran_order")->text)) return header;
  } catch (const InputError&) {
    // Reported below, since a line number in the header would only confuse.
  }
  refuse("its NPY header is damaged");
}

Array read_npy(FileReader& file) {
  const std::string rest_of_magic = read_header_part(file, 4);
  const int version = static_cast<unsigned char>(rest_of_magic[2]);
  if (!rest_of_magic.starts_with("PY")) refuse("its NPY header is damaged");
  if (version < 1 || version > 3) refuse("it is NPY version {}, and only 1 to 3 are known", version);
  const yaml::Value header = parse_npy_header(read_header_part(file, read_size(file, version == 1 ? 2 : 4, false)));

  const std::map<std::string, ElementType, std::less<>> types{{"f2", f16}, {"f4", f32}, {"f8", f64}, {"b1", u8},
                                                              {"u1", u8},  {"u2", u16}, {"u4", u32}, {"u8", u64},
                                                              {"i1", i8},  {"i2", i16}, {"i4", i32}, {"i8", i64}};
  const yaml::Value& description = *header.find("descr");
  if (!description.is_scalar()) refuse("it holds records; save a plain array of numbers instead");
  std::string_view code = description.text;
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  const auto type = types.find(code);
  if (type == types.end()) refuse("its values are of type '{}', not real numbers", description.text);

  Shape shape;
  for (const yaml::Value& item : header.find("shape")->items) {
    const auto size = parse_integer(item.text.substr(0, item.text.find('L')));  // Python 2 wrote 3L
    if (!size) refuse("its NPY header is damaged");
    shape.push_back(*size);
  }
  Array array = read_values(file, type->second, shape, description.text.starts_with('>'));
  if (parse_boolean(header.find("fortran_order")->text) == true) return from_column_major(array);
  return array;
}

}  // namespace

ArrayFile read_array_file(const std::filesystem::path& path) {
  try {
    FileReader file(path);
    const std::string magic = file.read_text(4);
    if (magic.empty()) refuse("it is empty");
    if (magic == "\x93NUM") return {ArrayFormat::npy, read_npy(file)};
    if (magic.size() == 4 && magic[0] == 0 && magic[1] == 0) {
      return {ArrayFormat::idx, read_idx(file, magic[2], static_cast<unsigned char>(magic[3]))};
    }
    if (magic.starts_with("PK")) refuse("it is a ZIP or NPZ archive; unpack it and name a file inside");
    refuse("it is neither an IDX nor an NPY file");
  } catch (const InputError& error) {
    refuse("{}: {}", path.string(), error.what());
  }
}

}  // namespace ganglion
