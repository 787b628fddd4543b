// Data sets with a file for each sample, and a folder for each class.
#pragma once

#include <filesystem>

#include "formats/samples/samples.hpp"

namespace ganglion {

using IsSample = bool (*)(const std::filesystem::path& path);

struct SampleFiles {
  std::filesystem::path folder;
  std::vector<std::string> names;  // within it, in the order of their classes
};

// The samples in a folder and below it. Hidden files do not count.
SampleFiles list_sample_files(const std::filesystem::path& folder, IsSample is_sample);

struct SampleFileSets {
  SampleFiles training;
  std::optional<SampleFiles> test;
};

// One file, or those in a folder. With `wants_classes`, subfolders such as `train` and `test` are the two sets.
SampleFileSets find_sample_files(const std::filesystem::path& path, IsSample is_sample, bool wants_classes);

// From the first folder in each name. Empty if none has one.
std::optional<Samples> classes_of(const std::vector<std::string>& names);

}  // namespace ganglion
