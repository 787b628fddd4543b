// WAV files, through libsndfile. Errors give the cause; callers add the file's name.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace ganglion {

struct Sound {
  int sample_rate;
  std::vector<float> samples;  // the mean of the channels; whole numbers are scaled to run from -1 to 1
};

bool is_wav(std::string_view start);

// It has at least one sample, and all are finite.
Sound read_wav(const std::filesystem::path& path);

}  // namespace ganglion
