#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "formats/arrays/array.hpp"

namespace ganglion {

struct TensorFile {
  std::map<std::string, Array> tensors;
  std::map<std::string, std::string> metadata;
};

// Such as "F32".
std::string safetensors_type(ElementType type);

TensorFile read_safetensors(const std::filesystem::path& path);

// It reads only the header. Errors give the cause; callers add the file's name.
std::map<std::string, std::string> read_safetensors_metadata(const std::filesystem::path& path);

// Equal contents give equal bytes.
void write_safetensors(const std::filesystem::path& path, const TensorFile& file, int older_versions = 0);

}  // namespace ganglion
