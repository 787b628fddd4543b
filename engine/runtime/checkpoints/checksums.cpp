#include "engine/runtime/checkpoints/checksums.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/hash.hpp"

namespace ganglion {
namespace {

using nlohmann::json;

constexpr const char* blocks_key = "ganglion.block_checksums";
constexpr const char* header_key = "ganglion.header_checksum";

std::string of_header(const TensorFile& file) {
  std::string text;
  for (const auto& [key, value] : file.metadata) {
    if (key.starts_with("ganglion.") && key != header_key) text += key + '\n' + value + '\n';
  }
  return std::to_string(checksum(text));
}

// A type that is damaged into another of its size must show too.
std::uint32_t of_block(const Array& values) {
  return checksum(as_text(values.bytes), checksum(safetensors_type(values.type) + shape_text(values.shape)));
}

}  // namespace

void add_checksums(TensorFile& file) {
  json sums = json::object();
  for (const auto& [name, values] : file.tensors) sums[name] = of_block(values);
  file.metadata[blocks_key] = sums.dump();
  file.metadata[header_key] = of_header(file);
}

void verify_checksums(const TensorFile& file) {
  if (!file.metadata.contains(blocks_key) && !file.metadata.contains(header_key)) return;
  if (!file.metadata.contains(blocks_key) || !file.metadata.contains(header_key) ||
      file.metadata.at(header_key) != of_header(file))
    refuse("it is damaged: its metadata does not match its checksum");
  const json sums = json::parse(file.metadata.at(blocks_key), nullptr, false);
  if (!sums.is_object() || sums.size() < file.tensors.size())
    refuse("it is damaged: it holds blocks that it has no checksum for");
  for (const auto& [name, sum] : sums.items()) {
    const auto tensor = file.tensors.find(name);
    if (tensor == file.tensors.end()) refuse("it is damaged: '{}' is missing", name);
    if (sum != of_block(tensor->second)) refuse("it is damaged: '{}' does not match its checksum", name);
  }
}

}  // namespace ganglion
