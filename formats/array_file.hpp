// Data files: IDX and NPY, plain or gzipped, told apart by their content.
#pragma once

#include <filesystem>

#include "formats/array.hpp"

namespace ganglion {

enum class ArrayFormat { idx, npy };

struct ArrayFile {
  ArrayFormat format;
  Array array;
};

ArrayFile read_array_file(const std::filesystem::path& path);

}  // namespace ganglion
