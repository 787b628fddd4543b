// A Dataset's properties for WAV files.
#pragma once

#include "nodes/data/dataset/files.hpp"

namespace ganglion::nodes {

std::vector<Property> sound_properties();

// Training notes the sample rate in the recipe, and a test must have the same.
SampleSets read_sound_files(const std::filesystem::path& path, const FileRequest& request, DataRecipe& recipe,
                            bool wants_classes);

}  // namespace ganglion::nodes
