#include "engine/cuda/compiler.hpp"

#include <cuda.h>
#include <nvrtc.h>

#include <algorithm>
#include <clocale>
#include <filesystem>
#include <future>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "engine/cuda/codegen/printer.hpp"
#include "engine/cuda/libraries/library.hpp"
#include "engine/model/plugins.hpp"
#include "engine/project/data_paths.hpp"
#include "engine/runtime/devices/thread_count.hpp"
#include "kernels/core/embedded.hpp"

namespace ganglion::cuda {
namespace {

namespace fs = std::filesystem;

struct Nvrtc {
  Nvrtc();

  int major = 0;
  int minor = 0;
  Library library{fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000)};
  GANGLION_IMPORT(nvrtcVersion);
  GANGLION_IMPORT(nvrtcGetNumSupportedArchs);
  GANGLION_IMPORT(nvrtcGetSupportedArchs);
  GANGLION_IMPORT(nvrtcCreateProgram);
  GANGLION_IMPORT(nvrtcDestroyProgram);
  GANGLION_IMPORT(nvrtcCompileProgram);
  GANGLION_IMPORT(nvrtcGetProgramLogSize);
  GANGLION_IMPORT(nvrtcGetProgramLog);
  GANGLION_IMPORT(nvrtcGetCUBINSize);
  GANGLION_IMPORT(nvrtcGetCUBIN);
  GANGLION_IMPORT(nvrtcGetPTXSize);
  GANGLION_IMPORT(nvrtcGetPTX);
};

Nvrtc::Nvrtc() {
  nvrtcVersion(&major, &minor);
  if (std::pair(major, minor) < std::pair(12, 4)) refuse("its version is {}.{}, and 12.4 is needed", major, minor);
  // NVRTC asks the loader for this by its bare name, which finds one in CUDA_HOME only if it is already loaded.
  library.companion(fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
}

const Nvrtc& nvrtc() {
  static const Nvrtc functions;
  return functions;
}

// Machine code wherever NVRTC knows the GPU, since a driver refuses the PTX of a newer NVRTC. The driver of a GPU that
// it does not know is the newer of the two.
std::string target_for(int architecture) {
  int count = 0;
  nvrtc().nvrtcGetNumSupportedArchs(&count);
  std::vector<int> known(count);
  nvrtc().nvrtcGetSupportedArchs(known.data());
  int best = 0;
  for (const int candidate : known) best = candidate <= architecture ? std::max(best, candidate) : best;
  return fmt::format("{}_{}", best == architecture ? "sm" : "compute", best);
}

std::string fetch(nvrtcProgram program, nvrtcResult (*size_of)(nvrtcProgram, std::size_t*),
                  nvrtcResult (*content_of)(nvrtcProgram, char*)) {
  std::size_t size = 0;
  size_of(program, &size);
  std::string content(size, '\0');
  content_of(program, content.data());
  return content;
}

struct Compiled {
  std::string image;
  std::string log;
};

Compiled run_compiler(const std::string& source, const std::vector<const char*>& options, bool to_machine_code) {
  std::vector<const char*> names;
  std::vector<const char*> contents;
  for (const kernels::EmbeddedFile& header : kernels::embedded_headers()) {
    names.push_back(header.name);
    contents.push_back(header.content.data());
  }
  nvrtcProgram program = nullptr;
  nvrtc().nvrtcCreateProgram(&program, source.c_str(), "fused.cu", static_cast<int>(names.size()), contents.data(),
                             names.data());
  const std::unique_ptr<nvrtcProgram, decltype(Nvrtc::nvrtcDestroyProgram)> owner(&program,
                                                                                  nvrtc().nvrtcDestroyProgram);
  // Before 12.6.2 it leaves the thread in the C locale, in which Python, for one, reads files as ASCII.
  locale_t locale = uselocale(nullptr);
  const nvrtcResult result = nvrtc().nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  uselocale(locale);
  std::string log = fetch(program, nvrtc().nvrtcGetProgramLogSize, nvrtc().nvrtcGetProgramLog);
  if (result != NVRTC_SUCCESS)
    throw std::runtime_error("NVRTC cannot compile the fused kernels; the stepwise executor needs none. " + log);
  return {to_machine_code ? fetch(program, nvrtc().nvrtcGetCUBINSize, nvrtc().nvrtcGetCUBIN)
                          : fetch(program, nvrtc().nvrtcGetPTXSize, nvrtc().nvrtcGetPTX),
          std::move(log)};
}

// Unless a kernel says how many thread blocks share a multiprocessor, ptxas may spill registers to fit one more. In
// CUDA 13.0 it can then give two live values one place on the stack. So a kernel that has spilled asks for one block.
std::optional<Module> without_needless_spills(Module module, const std::string& log) {
  bool has_changed = false;
  for (Kernel& kernel : module.kernels) {
    const std::string warning = fmt::format("spilled to local memory in function '{}'", kernel.name);
    if (kernel.blocks_per_multiprocessor || log.find(warning) == std::string::npos) continue;
    kernel.blocks_per_multiprocessor = 1;
    has_changed = true;
  }
  return has_changed ? std::optional(std::move(module)) : std::nullopt;
}

std::string source_of(const Module& module) { return kernel_includes() + print(module, Reader::compiler); }

// A file holds a checksum of its image, the image, and everything that went into it.
class Cache {
 public:
  explicit Cache(std::string key) : key_(std::move(key)) {
    const std::string own = environment_variable("XDG_CACHE_HOME");
    const std::string home = environment_variable("HOME");
    if (own.empty() && home.empty()) return;
    path_ = fs::path(own.empty() ? home + "/.cache" : own) / "ganglion" / checksum(key_);
  }

  std::optional<std::string> find() const {
    try {
      const std::string content = read_file(path_);
      if (content.size() < checksum_length + key_.size() || !content.ends_with(key_)) return std::nullopt;
      std::string image = content.substr(checksum_length, content.size() - checksum_length - key_.size());
      if (content.starts_with(checksum(image))) return image;
    } catch (const InputError&) {
      // Not there yet.
    }
    return std::nullopt;
  }

  void keep(const std::string& image) const {
    try {
      fs::create_directories(path_.parent_path());
      replace_file(path_, checksum(image) + image + key_);
    } catch (const std::runtime_error&) {
      // A cache that cannot be written only costs time.
    }
  }

 private:
  static constexpr std::size_t checksum_length = 16;
  static std::string checksum(std::string_view bytes) { return fmt::format("{:016x}", stable_hash(bytes)); }

  std::string key_;
  fs::path path_;
};

// `module` is what the source was printed from, if anything.
std::string find_or_compile(const std::string& source, const Module& module, int architecture) {
  const std::string target = target_for(architecture);
  const std::string target_option = "--gpu-architecture=" + target;
  // Contracting a product in one command with a sum in the next would let fusion change results.
  std::vector<const char*> options{target_option.c_str(), "--std=c++20", "--device-as-default-execution-space",
                                   "--fmad=false", "--ptxas-options=--warn-on-spills"};
  // An image from its own cache would come without the warnings.
  if (std::pair(nvrtc().major, nvrtc().minor) >= std::pair(12, 9)) options.push_back("--no-cache");

  std::string key = fmt::format("NVRTC {}.{}", nvrtc().major, nvrtc().minor);
  for (const char* option : options) key += fmt::format(" {}", option);
  for (const kernels::EmbeddedFile& header : kernels::embedded_headers())
    key += fmt::format(" {:x}", stable_hash(header.content));
  const Cache cache(key + "\n" + source);

  if (std::optional<std::string> image = cache.find()) return *image;
  const bool to_machine_code = target.starts_with("sm");
  Compiled compiled = run_compiler(source, options, to_machine_code);
  if (const std::optional<Module> roomy = without_needless_spills(module, compiled.log))
    compiled = run_compiler(source_of(*roomy), options, to_machine_code);
  cache.keep(compiled.image);
  return compiled.image;
}

}  // namespace

std::string why_no_compiler() {
  try {
    nvrtc();
    return "";
  } catch (const InputError& error) {
    return fmt::format("NVRTC, a part of the CUDA toolkit, cannot be used ({})", error.what());
  }
}

std::string compile(const std::string& source, int architecture) { return find_or_compile(source, {}, architecture); }

std::string compile(const Module& module, int architecture) {
  return find_or_compile(source_of(module), module, architecture);
}

std::vector<std::string> compile_in_parts(const Module& module, int architecture) {
  // Each part reads all the headers again, which takes as long as several kernels.
  constexpr int most_parts = 4;
  constexpr int least_kernels = 3;
  const int count =
      std::clamp(std::min(own_cores() / 2, static_cast<int>(module.kernels.size()) / least_kernels), 1, most_parts);
  std::vector<Module> parts(count);
  for (std::size_t number = 0; number < module.kernels.size(); ++number)
    parts[number % count].kernels.push_back(module.kernels[number]);
  std::vector<std::future<std::string>> compiling;
  for (const Module& part : parts) {
    compiling.push_back(std::async(count > 1 ? std::launch::async : std::launch::deferred,
                                   [&part, architecture] { return compile(part, architecture); }));
  }
  std::vector<std::string> images;
  for (std::future<std::string>& image : compiling) images.push_back(image.get());
  return images;
}

std::string kernel_includes() {
  std::string includes;
  for (const kernels::EmbeddedFile& header : kernels::embedded_headers())
    includes += fmt::format("#include \"{}\"\n", header.name);
  return includes + plugin_kernel_source();
}

}  // namespace ganglion::cuda
