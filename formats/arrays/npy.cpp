#include "formats/arrays/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/yaml/yaml.hpp"

namespace ganglion {
namespace {

using enum ElementType;
using Bytes = std::vector<std::byte>;

[[noreturn]] void refuse_header() { refuse("its NPY header is damaged"); }

// The header is a Python dictionary, which is YAML once its tuples are lists.
yaml::Value parse_dictionary(std::string text) {
  std::ranges::replace(text, '(', '[');
  std::ranges::replace(text, ')', ']');
  try {
    yaml::Value header = yaml::parse(text);
    const bool whole = header.find("descr") && header.find("fortran_order") && header.find("shape");
    if (whole && header.find("shape")->is_list() && parse_boolean(header.find("fortran_order")->text)) return header;
  } catch (const InputError&) {
    // Reported below, since a line number in the header would only confuse.
  }
  refuse_header();
}

std::size_t part_bytes(const NpyHeader& header) {
  return header.kind == 'U' ? 4 : header.kind == 'S' ? 1 : header.item_bytes / (header.kind == 'c' ? 2 : 1);
}

std::optional<ElementType> part_type(const NpyHeader& header) {
  static const std::map<std::string, ElementType> types{{"f2", f16}, {"f4", f32}, {"f8", f64}, {"b1", u8},
                                                        {"u1", u8},  {"u2", u16}, {"u4", u32}, {"u8", u64},
                                                        {"i1", i8},  {"i2", i16}, {"i4", i32}, {"i8", i64}};
  const auto found = types.find(fmt::format("{}{}", header.kind == 'c' ? 'f' : header.kind, part_bytes(header)));
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

// NumPy's widest float is that of the machine which wrote it. This takes that to be of our own kind.
bool has_long_doubles(const NpyHeader& header) {
  return (header.kind == 'f' || header.kind == 'c') && part_bytes(header) == sizeof(long double);
}

Bytes from_column_major(const Bytes& bytes, const NpyHeader& header) {
  Bytes result(bytes.size());
  const std::size_t size = header.item_bytes;
  for (std::size_t from = 0; from < bytes.size() / size; ++from) {
    std::size_t to = 0;
    std::size_t rest = from;
    for (const std::int64_t length : header.shape) {
      to = to * length + rest % length;
      rest /= length;
    }
    std::memcpy(&result[to * size], &bytes[from * size], size);
  }
  return result;
}

Array from_long_doubles(const Bytes& bytes, const Shape& shape) {
  Array floats = Array::zeros(f32, shape);
  const std::byte* next = bytes.data();
  for (float& value : floats.values<float>()) {
    long double wide = 0;
    std::memcpy(&wide, std::exchange(next, next + sizeof wide), sizeof wide);
    value = static_cast<float>(wide);
  }
  return floats;
}

Samples from_texts(const Bytes& bytes, const NpyHeader& header) {
  constexpr char32_t last_character = 0x10FFFF;
  Array indices = Array::zeros(f32, header.shape);
  std::vector<Label> labels;
  std::map<std::string, std::size_t> known;
  for (std::size_t item = 0; item < indices.values<float>().size(); ++item) {
    std::string text;
    for (std::size_t at = 0; at < header.item_bytes; at += part_bytes(header)) {
      char32_t character = 0;
      std::memcpy(&character, &bytes[item * header.item_bytes + at], part_bytes(header));
      if (character == 0) break;
      text += header.kind == 'S' ? std::string(1, static_cast<char>(character))
                                 : utf8_of(std::min(character, last_character));
    }
    // Among the tags of a sequence it is padding, and so an unknown target.
    if (trimmed(text).empty() && element_count(header.shape) > (header.shape.empty() ? 1 : header.shape[0])) {
      indices.values<float>()[item] = NAN;
      continue;
    }
    const auto [entry, is_new] = known.emplace(trimmed(text), labels.size());
    if (entry->first.empty()) refuse("its item {} is empty", item + 1);
    if (is_new) labels.push_back({entry->first, fmt::format("item {}", item + 1)});
    indices.values<float>()[item] = static_cast<float>(entry->second);
  }
  return Samples::of(std::move(indices), std::move(labels));
}

}  // namespace

std::string read_header_part(Reader& file, std::size_t count) {
  std::string text = file.read_text(count);
  if (text.size() < count) refuse("it ends inside its header");
  return text;
}

std::int64_t read_size(Reader& file, std::size_t count, bool is_big_endian) {
  std::string bytes = read_header_part(file, count);
  if (is_big_endian) std::ranges::reverse(bytes);
  std::int64_t size = 0;
  std::memcpy(&size, bytes.data(), count);
  return size;
}

Bytes read_items(Reader& file, const Shape& shape, std::size_t item_bytes) {
  if (shape.size() > limits::axes) refuse("it has more than {} axes", limits::axes);
  const std::size_t size = element_count({element_count(shape), static_cast<std::int64_t>(item_bytes)});
  if (size > limits::memory_bytes()) {
    refuse(
        "its shape {} needs {}, and this machine has {} of memory; only a plain NPY file of float32 or uint8 may be "
        "larger",
        shape_text(shape), bytes_text(size), bytes_text(limits::memory_bytes()));
  }
  Bytes bytes = file.read_up_to(size);
  if (bytes.size() < size)
    refuse("it is cut short: the shape {} needs {} bytes of values, and it has {}", shape_text(shape), size,
           bytes.size());
  // Reading past the end also verifies a checksum.
  if (!file.read_up_to(1).empty()) refuse("it holds more values than its shape {} allows", shape_text(shape));
  return bytes;
}

NpyHeader read_npy_header(Reader& file) {
  const std::string start = read_header_part(file, npy_magic.size() + 2);
  const int version = static_cast<unsigned char>(start[npy_magic.size()]);
  if (!start.starts_with(npy_magic)) refuse_header();
  if (version < 1 || version > 3) refuse("it is NPY version {}, and only 1 to 3 are known", version);
  const std::size_t length = read_size(file, version == 1 ? 2 : 4, false);
  if (length > limits::array_header_bytes)
    refuse("its NPY header is longer than {} bytes", with_commas(limits::array_header_bytes));
  const yaml::Value fields = parse_dictionary(read_header_part(file, length));

  const yaml::Value& description = *fields.find("descr");
  if (!description.is_scalar()) refuse("it holds records; save a plain array of numbers, or a CSV file, instead");
  std::string_view code = description.text;
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  if (code.starts_with('O'))
    refuse("it holds Python objects; convert them with astype(float) or astype(str) before saving");
  const std::int64_t count = code.empty() ? 0 : parse_integer(code.substr(1)).value_or(0);
  NpyHeader header{code.empty() ? '?' : code[0],
                   static_cast<std::size_t>(count) * (code.starts_with('U') ? 4 : 1),
                   description.text.starts_with('>'),
                   parse_boolean(fields.find("fortran_order")->text) == true,
                   {}};
  const bool is_text = header.kind == 'U' || header.kind == 'S';
  if (count < 1 || count > std::numeric_limits<int>::max() || (header.kind == 'c' && count % 8 != 0) ||
      (!is_text && !part_type(header) && !has_long_doubles(header)))
    refuse("its values are of type '{}', and neither numbers nor text", description.text);
  for (const yaml::Value& item : fields.find("shape")->items) {
    const auto size = parse_integer(item.text.substr(0, item.text.find('L')));  // Python 2 wrote 3L
    if (!size) refuse_header();
    header.shape.push_back(*size);
  }
  return header;
}

std::string npy_header(const std::string& type, const Shape& shape) {
  constexpr std::size_t prefix = 10;
  constexpr std::size_t alignment = 64;
  std::string fields =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},), }}", type, fmt::join(shape, ", "));
  fields.resize((prefix + fields.size() + alignment) / alignment * alignment - prefix, ' ');
  fields.back() = '\n';
  return std::string(npy_magic) + '\1' + '\0' + static_cast<char>(fields.size() % 256) +
         static_cast<char>(fields.size() / 256) + fields;
}

Samples read_npy_values(Reader& file, const NpyHeader& header) {
  Bytes bytes = read_items(file, header.shape, header.item_bytes);
  if (header.is_big_endian) swap_byte_order(bytes, part_bytes(header));
  if (header.is_column_major) bytes = from_column_major(bytes, header);
  if (header.kind == 'U' || header.kind == 'S') return from_texts(bytes, header);
  Shape shape = header.shape;
  if (header.kind == 'c') shape.push_back(2);
  const std::optional<ElementType> type = part_type(header);
  return Samples::of(type ? Array{*type, shape, std::move(bytes)} : from_long_doubles(bytes, shape));
}

}  // namespace ganglion
