#pragma once

#include <filesystem>

#include "formats/samples/samples.hpp"

namespace ganglion {

bool is_named_as_an_image(const std::filesystem::path& path);

// One image, or those in a folder and below it. Each subfolder is a class, unless they are `train` and `test`, which
// then hold the classes. With a `shape` of [channels, height, width] the images are fitted to it, and otherwise they
// must all be of one size. Without `wants_classes` images may lie anywhere.
SampleSets read_images(const std::filesystem::path& path, const Shape& shape, bool wants_classes);

}  // namespace ganglion
