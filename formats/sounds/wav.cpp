#include "formats/sounds/wav.hpp"

#include <dlfcn.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <numeric>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/readers.hpp"
#include "formats/file_kind.hpp"

namespace ganglion {
namespace {

// It is loaded on first use, since it brings seven codecs with it and few runs need it. These declarations have stayed
// the same since its version 1.0.
class Sndfile {
  static void* load() {
    const char* named = std::getenv("GANGLION_SNDFILE");  // NOLINT(concurrency-mt-unsafe): we never set one
    if (void* handle = dlopen(named != nullptr && *named != '\0' ? named : "libsndfile.so.1", RTLD_NOW | RTLD_LOCAL))
      return handle;
    refuse(
        "WAV files need libsndfile, as in Debian's libsndfile1; install it, or set GANGLION_SNDFILE to its path ({})",
        dlerror());  // NOLINT(concurrency-mt-unsafe): one for each thread
  }

  template <class Function>
  Function* find(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) refuse("the library that was loaded as libsndfile lacks {}", name);
    return reinterpret_cast<Function*>(address);
  }

  void* handle_ = load();

 public:
  struct Info {
    std::int64_t frames;
    int sample_rate;
    int channels;
    int format;
    int sections;
    int seekable;
  };

  static constexpr int for_reading = 0x10;

  void* (*open)(const char*, int, Info*) = find<void*(const char*, int, Info*)>("sf_open");
  std::int64_t (*read)(void*, float*, std::int64_t) = find<std::int64_t(void*, float*, std::int64_t)>("sf_readf_float");
  const char* (*error_text)(void*) = find<const char*(void*)>("sf_strerror");
  int (*close)(void*) = find<int(void*)>("sf_close");
};

// The library would give what is left without a word. A writer to a pipe cannot know the size, and claims 2 or 4 GB.
void require_whole_wav(std::string_view start, std::size_t size) {
  constexpr std::size_t least_unknown = 0x7FFF0000;
  if (size == 0) refuse("it is a gzipped WAV sound; unpack it");
  std::size_t claimed = 0;
  for (int place = 7; place >= 4; --place) claimed = claimed << 8U | static_cast<unsigned char>(start[place]);
  // The size should leave out the first eight bytes, and some writers count them.
  if (start.starts_with("RIFF") && claimed < least_unknown && claimed != size && claimed + 8 > size + 1)
    refuse("it is cut short: it has {} of its {} bytes", size, claimed + 8);
}

}  // namespace

bool is_wav(std::string_view start) {
  return start.size() >= 12 && start.substr(8, 4) == "WAVE" &&
         (start.starts_with("RIFF") || start.starts_with("RIFX") || start.starts_with("RF64"));
}

Sound read_wav(const std::filesystem::path& path) {
  FileReader reader(path);
  const std::string start = reader.read_text(signature_bytes);
  if (!is_wav(start)) refuse("it is no WAV sound; save it as one");
  require_whole_wav(start, reader.plain_size());

  static const Sndfile library;
  static std::mutex mutex;  // it keeps the error of opening in a global
  const std::scoped_lock lock(mutex);
  Sndfile::Info info{};
  // To the library, the name - is the standard input.
  const std::unique_ptr<void, int (*)(void*)> file(
      library.open(std::filesystem::absolute(path).c_str(), Sndfile::for_reading, &info), library.close);
  if (!file) refuse("it cannot be read as a WAV sound: {}", library.error_text(nullptr));

  constexpr std::int64_t frames_at_once = 4096;
  Sound sound{info.sample_rate, {}};
  std::vector<float> frames(frames_at_once * info.channels);
  for (std::int64_t count = 0; (count = library.read(file.get(), frames.data(), frames_at_once)) > 0;) {
    limits::require_memory(2 * (sound.samples.size() + count) * sizeof(float), "the sound");
    for (const float* frame = frames.data(); count-- > 0; frame += info.channels) {
      const double mean = std::accumulate(frame, frame + info.channels, 0.0) / info.channels;
      if (!std::isfinite(mean)) refuse("its sample {} is {}", sound.samples.size() + 1, mean);
      sound.samples.push_back(static_cast<float>(mean));
    }
  }
  if (sound.samples.empty()) refuse("it holds no samples");
  return sound;
}

}  // namespace ganglion
