#pragma once

#include <filesystem>

#include "formats/samples/samples.hpp"
#include "formats/sounds/spectrogram.hpp"

namespace ganglion {

struct SoundOptions {
  std::optional<SpectrogramOptions> spectrogram;  // without it, each sample is a time step
  std::optional<double> seconds;                  // to which each clip is cut or padded
  std::int64_t trained_steps = 0;                 // which the clips must fit unless there are `seconds`; 0 in training
  int trained_rate = 0;                           // the same
};

struct Sounds {
  SampleSets sets;  // [clips, time steps, features], padded with silence
  int sample_rate;
};

// Whether more of its files are named as sounds than as images.
bool is_folder_of_sounds(const std::filesystem::path& folder);

// One WAV file, or those in a folder that is laid out as for images.
Sounds read_sounds(const std::filesystem::path& path, const SoundOptions& options, bool wants_classes);

}  // namespace ganglion
