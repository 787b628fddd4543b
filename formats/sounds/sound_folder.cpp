#include "formats/sounds/sound_folder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/images/image_folder.hpp"
#include "formats/samples/sample_files.hpp"
#include "formats/sounds/wav.hpp"

namespace ganglion {
namespace {

namespace fs = std::filesystem;

// Other kinds of sound are listed too, so that they are refused and not left out in silence.
bool is_named_as_a_sound(const fs::path& path) {
  static const std::set<std::string> endings{".wav",  ".wave", ".flac", ".mp3",  ".ogg",
                                             ".opus", ".m4a",  ".aif",  ".aiff", ".au"};
  return endings.contains(folded(path.extension().string()));
}

// The time steps of one sound, end to end.
using Clip = std::vector<float>;

class ClipReader {
 public:
  explicit ClipReader(const SoundOptions& options) : options_(options) {}

  int sample_rate() const { return rate_; }

  std::vector<Clip> read(const SampleFiles& files) {
    if (files.names.empty()) refuse("the folder {} holds no WAV sounds", files.folder.filename().string());
    std::vector<Clip> clips;
    for (const std::string& name : files.names) {
      try {
        clips.push_back(clip_of(read_wav(files.folder / name), name));
        limits::require_memory(element_count({2, std::ssize(files.names), steps_, features(), sizeof(float)}),
                               "all sounds, padded to this one's length or the 'duration',");
      } catch (const InputError& error) {
        refuse("{}: {}", name, error.what());
      }
    }
    return clips;
  }

  // Once all are read.
  SampleSet padded(const std::vector<Clip>& clips, const SampleFiles& files, bool wants_classes) const {
    Array all = Array::zeros(ElementType::f32, {std::ssize(clips), steps_, features()});
    if (spectrogram_) std::ranges::fill(all.values<float>(), spectrogram_->silence());
    std::vector<float> lengths;
    for (const Clip& clip : clips) {
      std::ranges::copy(clip, &all.values<float>()[lengths.size() * steps_ * features()]);
      const std::int64_t steps = std::ssize(clip) / features();
      lengths.push_back(static_cast<float>(steps));
    }
    SampleSet set{.features = Samples::of(std::move(all)), .file_names = files.names};
    if (wants_classes) set.targets = classes_of(files.names);
    set.lengths = Samples::of(Array::of_floats({std::ssize(lengths)}, lengths));
    return set;
  }

 private:
  int features() const { return spectrogram_ ? spectrogram_->features() : 1; }
  std::int64_t steps_of(std::int64_t samples) const { return spectrogram_ ? spectrogram_->frames(samples) : samples; }

  void start_with(const Sound& sound, const std::string& name) {
    rate_ = options_.trained_rate > 0 ? options_.trained_rate : sound.sample_rate;
    origin_of_rate_ = options_.trained_rate > 0 ? "the training sounds have" : name + " has";
    if (options_.spectrogram) spectrogram_.emplace(*options_.spectrogram, rate_);
    if (options_.seconds) most_samples_ = std::max<std::int64_t>(1, std::llround(*options_.seconds * rate_));
    steps_ = options_.seconds ? steps_of(most_samples_) : options_.trained_steps;
  }

  Clip clip_of(Sound sound, const std::string& name) {
    constexpr std::int64_t most_steps = 1 << 24;  // a float holds the length
    if (rate_ == 0) start_with(sound, name);
    if (sound.sample_rate != rate_) {
      refuse("it has {} samples a second, and {} {}; resample the sounds to one rate", sound.sample_rate,
             origin_of_rate_, rate_);
    }
    const std::span<const float> samples =
        std::span(sound.samples).first(std::min<std::int64_t>(std::ssize(sound.samples), most_samples_));
    const std::int64_t steps = steps_of(std::ssize(samples));
    if (steps > steps_ && options_.trained_steps > 0) {
      if (spectrogram_) {
        refuse(
            "it has {} time steps, and training had {}, so either 'hop' or 'fft_size' differs from training, or it is "
            "longer than any training sound; set 'duration' to the seconds that count, or change those back",
            steps, steps_);
      }
      refuse("it lasts {:.4g} s, which is longer than any training sound; set 'duration' to the seconds that count",
             static_cast<double>(samples.size()) / rate_);
    }
    steps_ = std::max(steps_, steps);
    if (steps_ > most_steps)
      refuse("a sound has at most {} time steps; set a shorter 'duration'", with_commas(most_steps));
    if (!spectrogram_) return {samples.begin(), samples.end()};
    limits::require_memory(element_count({steps, features(), sizeof(float)}), "its spectrogram");
    Clip clip(steps * features());
    spectrogram_->compute(samples, clip.data());
    return clip;
  }

  const SoundOptions& options_;
  int rate_ = 0;
  std::string origin_of_rate_;
  std::optional<Spectrogram> spectrogram_;
  std::int64_t most_samples_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t steps_ = 0;
};

}  // namespace

bool is_folder_of_sounds(const fs::path& folder) {
  const std::size_t sounds = list_sample_files(folder, is_named_as_a_sound).names.size();
  return sounds > 0 && sounds > list_sample_files(folder, is_named_as_an_image).names.size();
}

Sounds read_sounds(const fs::path& path, const SoundOptions& options, bool wants_classes) {
  const auto [training, test] = find_sample_files(path, is_named_as_a_sound, wants_classes);
  ClipReader reader(options);
  const std::vector<Clip> clips = reader.read(training);
  Sounds sounds{{}, reader.sample_rate()};
  if (test) sounds.sets.test = reader.padded(reader.read(*test), *test, true);
  sounds.sets.training = reader.padded(clips, training, wants_classes);
  return sounds;
}

}  // namespace ganglion
