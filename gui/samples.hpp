// The projects that come with the program.
#pragma once

#include <filesystem>
#include <vector>

namespace ganglion::gui {

std::vector<std::filesystem::path> sample_files();

// What the welcome page shows of it. The file need not exist.
std::filesystem::path picture_of_sample(const std::filesystem::path& sample);

// If the file is installed with the samples, this gives a copy in `folder`, so that an update cannot change or break a
// project there. It replaces no file. Any other file it gives back as it is. Throws an InputError.
std::filesystem::path own_copy(const std::filesystem::path& file, const std::filesystem::path& folder);

}  // namespace ganglion::gui
