#include "formats/arrays/safetensors.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>
#include <vector>

#include <nlohmann/json.hpp>

#include <functional>
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/readers.hpp"

namespace ganglion {
namespace {

using nlohmann::json;
using enum ElementType;

constexpr const char* metadata_key = "__metadata__";
constexpr std::uint64_t largest_header = 100'000'000;  // the format's own limit

const std::vector<std::pair<std::string, ElementType>> type_names{
    {"F32", f32}, {"F64", f64}, {"F16", f16}, {"BF16", bf16}, {"U8", u8},   {"U16", u16}, {"U32", u32},
    {"U64", u64}, {"I8", i8},   {"I16", i16}, {"I32", i32},   {"I64", i64}, {"BOOL", u8}};

struct Entry {
  std::string name;
  std::uint64_t begin;
  std::uint64_t end;
  Array array;
};

// Copying a value that nests very deeply would overflow the stack. The parser's callback would take quadratic time.
void require_shallow(const json& value, std::size_t depth) {
  if (depth > limits::nesting) refuse("its header nests more than {} deep", limits::nesting);
  if (!value.is_structured()) return;
  for (const json& part : value) require_shallow(part, depth + 1);
}

json read_header(FileReader& file) {
  const std::string prefix = file.read_text(8);
  if (prefix.empty()) refuse("it is empty");
  if (prefix.starts_with("PK\3\4")) refuse("it is a ZIP archive, as torch.save writes; save it as safetensors instead");
  std::uint64_t size = 0;
  std::memcpy(&size, prefix.data(), prefix.size());
  if (prefix.size() < 8 || size > largest_header) refuse("it is not a safetensors file");
  const std::string text = file.read_text(size);
  if (text.size() < size) refuse("it is cut short inside its header");
  json header = json::parse(text, nullptr, false);
  require_shallow(header, 0);
  if (!header.is_object()) refuse("it is not a safetensors file, or its header is damaged");
  return header;
}

Entry read_entry(const std::string& name, const json& description) {
  const auto type_name = description.at("dtype").get<std::string>();
  const auto type = std::ranges::find_if(type_names, [&](const auto& known) { return known.first == type_name; });
  if (type == type_names.end()) refuse("'{}' has the type {}, which cannot be read", name, type_name);
  const json& offsets = description.at("data_offsets");
  // The library would cast a fraction, or a number of any size.
  for (const json* numbers : {&offsets, &description.at("shape")}) {
    if (!std::all_of(numbers->begin(), numbers->end(), std::mem_fn(&json::is_number_integer)))
      refuse("the shape and the offsets of '{}' must be whole numbers", name);
  }
  Entry entry{name, offsets.at(0).get<std::uint64_t>(), offsets.at(1).get<std::uint64_t>(),
              Array{type->second, description.at("shape").get<Shape>(), {}}};
  if (entry.end - entry.begin != element_count(entry.array.shape) * element_size(entry.array.type)) {
    refuse("the size of '{}' does not match its shape {}", name, shape_text(entry.array.shape));
  }
  return entry;
}

TensorFile read_contents(FileReader& file) {
  TensorFile result;
  std::vector<Entry> entries;
  const json header = read_header(file);
  for (const auto& [name, description] : header.items()) {
    if (name != metadata_key) {
      entries.push_back(read_entry(name, description));
    } else if (!description.is_null()) {
      description.get_to(result.metadata);
    }
  }
  std::ranges::sort(entries, {}, [](const Entry& entry) { return std::tie(entry.begin, entry.end); });
  std::uint64_t position = 0;
  for (Entry& entry : entries) {
    if (entry.begin != position) refuse("'{}' overlaps another tensor or follows a gap", entry.name);
    if (file.plain_size() > 0 && entry.end > file.plain_size()) refuse("it is cut short inside '{}'", entry.name);
    limits::require_memory(entry.end, "its tensors");
    entry.array.bytes = file.read_up_to(entry.end - entry.begin);
    position += entry.array.bytes.size();
    if (position != entry.end) refuse("it is cut short inside '{}'", entry.name);
    result.tensors.emplace(entry.name, std::move(entry.array));
  }
  if (!file.read_up_to(1).empty()) refuse("it has extra bytes after its last tensor");
  return result;
}

}  // namespace

std::string safetensors_type(ElementType type) {
  return std::ranges::find_if(type_names, [&](const auto& known) { return known.second == type; })->first;
}

TensorFile read_safetensors(const std::filesystem::path& path) {
  try {
    FileReader file(path);
    return read_contents(file);
  } catch (const InputError& error) {
    refuse("{}: {}", path.string(), error.what());
  } catch (const json::exception& error) {
    refuse("{}: its safetensors header is damaged: {}", path.string(), error.what());
  }
}

std::map<std::string, std::string> read_safetensors_metadata(const std::filesystem::path& path) {
  try {
    FileReader file(path);
    const json metadata = read_header(file)[metadata_key];
    return metadata.is_null() ? std::map<std::string, std::string>{}
                              : metadata.get<std::map<std::string, std::string>>();
  } catch (const json::exception& error) {
    refuse("its safetensors header is damaged: {}", error.what());
  }
}

void write_safetensors(const std::filesystem::path& path, const TensorFile& file, int older_versions) {
  // Wider types first, which keeps every tensor aligned for readers that map the file.
  std::vector<const std::pair<const std::string, Array>*> order;
  for (const auto& tensor : file.tensors) order.push_back(&tensor);
  std::ranges::stable_sort(order, std::greater{}, [](const auto* tensor) { return element_size(tensor->second.type); });

  json header = json::object();
  if (!file.metadata.empty()) header[metadata_key] = file.metadata;
  std::vector<std::string_view> parts(2);
  std::size_t position = 0;
  for (const auto* tensor : order) {
    const Array& array = tensor->second;

    header[tensor->first] = {{"dtype", safetensors_type(array.type)},
                             {"shape", array.shape},
                             {"data_offsets", {position, position + array.bytes.size()}}};
    parts.push_back(as_text(array.bytes));
    position += array.bytes.size();
  }
  std::string text = header.dump(-1, ' ', false, json::error_handler_t::replace);
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const std::uint64_t size = text.size();
  parts[0] = {reinterpret_cast<const char*>(&size), sizeof size};
  parts[1] = text;
  replace_file(path, parts, older_versions);
}

}  // namespace ganglion
