// HDF5 files, as far as they are trees of numbers and texts. Errors give the cause; callers add the file's name.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/arrays/array.hpp"

namespace ganglion::hdf5 {

// It holds numbers or texts. A scalar has no axes.
struct Dataset {
  Shape shape;
  std::vector<double> numbers;
  std::vector<std::string> texts;
  bool is_whole = false;  // it is written as int64, and otherwise as float32
};

// By their paths, such as "node/edges".
using Datasets = std::map<std::string, Dataset>;

inline bool has_signature(std::string_view start) { return start.starts_with("\x89HDF\r\n"); }

// Both throw an InputError, also if the HDF5 library is not installed.
Datasets read(const std::filesystem::path& path);
std::string to_bytes(const Datasets& datasets);

}  // namespace ganglion::hdf5
