#include "nodes/data/dataset/sounds.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "formats/sounds/sound_folder.hpp"

namespace ganglion::nodes {

std::vector<Property> sound_properties() {
  using enum PropertyType;
  return {{.name = "duration",
           .type = number,
           .help = "the seconds to which each sound is cut or padded; by default all are padded to the longest",
           .least = 0,
           .most = 1e6,
           .excludes_least = true},
          {.name = "fft_size",
           .type = integer,
           .help = "turns each sound into a spectrogram, with this many samples in each Hann window",
           .least = 2,
           .most = 65536},
          {.name = "hop",
           .type = integer,
           .help = "the samples from one time step of a spectrogram to the next; by default a quarter of fft_size",
           .least = 1},
          {.name = "mel_bands",
           .type = integer,
           .help = "sums a spectrogram's frequencies into this many bands on the mel scale",
           .least = 1},
          {.name = "decibels",
           .type = boolean,
           .help = "whether a spectrogram holds 10 × log10 of the power, from -100 up, instead of the power",
           .fallback = "true"}};
}

SampleSets read_sound_files(const std::filesystem::path& path, const FileRequest& request, DataRecipe& recipe,
                            bool wants_classes) {
  const Properties& properties = request.properties;
  if (properties.has("window"))
    refuse("each sound is a whole sample, so 'window' does not apply; 'fft_size' sets the window of a spectrogram");
  SoundOptions options;
  if (properties.has("duration")) options.seconds = properties.precise_number("duration");
  if (properties.has("fft_size")) {
    const int size = properties.integer("fft_size");
    options.spectrogram = {size, properties.has("hop") ? properties.integer("hop") : std::max(1, size / 4),
                           properties.has("mel_bands") ? properties.integer("mel_bands") : 0,
                           properties.boolean("decibels")};
  }
  if (request.use == DataUse::test) {
    if (recipe.sample_rate <= 0) refuse("it holds sounds, and the training data does not");
    options.trained_rate = recipe.sample_rate;
    options.trained_steps = recipe.row_shape[0];
  }
  Sounds sounds = read_sounds(path, options, wants_classes);
  if (request.use == DataUse::training) recipe.sample_rate = sounds.sample_rate;
  // A prediction may have another duration than training had.
  if (request.use == DataUse::test) recipe.row_shape[0] = sounds.sets.training.features->row_shape()[0];
  return std::move(sounds.sets);
}

}  // namespace ganglion::nodes
