// IDX, NPY and NPZ files. Errors give the cause; callers add the file's name.
#pragma once

#include <filesystem>

#include "formats/samples/samples.hpp"

namespace ganglion {

// Each takes a file's first bytes.
bool is_array_file(std::string_view start);
bool is_zip_file(std::string_view start);

// IDX or NPY, plain or gzipped. IDX images get one channel. A plain NPY file of bytes or floats that is larger than
// `most_held_bytes` is mapped, not read.
Samples read_array_file(const std::filesystem::path& path, std::size_t most_held_bytes);

// Those that are empty are looked for under their usual names.
struct ArrayNames {
  std::string features;
  std::string targets;
  std::string test_features;
  std::string test_targets;
};

// What a file is read for, which decides which of an archive's arrays are meant.
enum class DataUse { training, targets, test, test_targets };

// Unless it is for training, the result has only a `training` set, and what is wanted as its features.
SampleSets read_npz(const std::filesystem::path& path, const ArrayNames& names, DataUse use);

void write_npy(const std::filesystem::path& path, const Array& floats);

}  // namespace ganglion
