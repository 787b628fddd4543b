// The binary version of CIFAR-10 and CIFAR-100.
#pragma once

#include <filesystem>

#include "formats/samples/samples.hpp"

namespace ganglion {

// A .bin file of whole records, or the folder that its archive unpacks to.
bool is_cifar(const std::filesystem::path& path);

// `coarse` takes CIFAR-100's twenty groups in place of its classes. The names come from the list beside the file.
SampleSets read_cifar(const std::filesystem::path& path, bool coarse);

}  // namespace ganglion
