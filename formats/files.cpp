#include "formats/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <limits>
#include <system_error>

#include "formats/error.hpp"

namespace ganglion {
namespace {

namespace fs = std::filesystem;

std::string last_error() { return std::generic_category().message(errno); }

bool write_all(int file, std::span<const std::string_view> parts) {
  for (std::string_view part : parts) {
    while (!part.empty()) {
      const ssize_t written = write(file, part.data(), part.size());
      if (written < 0 && errno != EINTR) return false;
      part.remove_prefix(std::max<ssize_t>(written, 0));
    }
  }
  return true;
}

// Pipes and devices such as /dev/null must be written to, never replaced.
bool is_special(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

fs::path follow_links(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(path, error);
  return error ? path : real;
}

}  // namespace

FileReader::FileReader(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) refuse("it is a folder, not a file");
  file_ = gzopen(path.c_str(), "rbe");
  if (file_ == nullptr) refuse("cannot open it: {}", last_error());
  gzbuffer(file_, 1U << 17U);
  constexpr std::size_t usual_compression = 8;
  if (const std::size_t size = fs::file_size(path, error); !error) plausible_size_ = size * usual_compression;
}

FileReader::~FileReader() { gzclose(file_); }

std::vector<std::byte> FileReader::read_up_to(std::size_t count) {
  constexpr std::size_t chunk = std::size_t{1} << 20U;
  std::vector<std::byte> bytes;
  if (count <= plausible_size_) bytes.reserve(count);
  while (bytes.size() < count) {
    const std::size_t start = bytes.size();
    const std::size_t wanted = std::min(chunk, count - start);
    bytes.resize(start + wanted);
    const int got = gzread(file_, &bytes[start], static_cast<unsigned>(wanted));
    int status = Z_OK;
    gzerror(file_, &status);
    if (status == Z_ERRNO) refuse("cannot read it: {}", last_error());
    if (status == Z_BUF_ERROR) refuse("its gzip data is cut short");
    if (status != Z_OK) refuse("its gzip data is damaged");
    bytes.resize(start + got);
    if (static_cast<std::size_t>(got) < wanted) break;
  }
  return bytes;
}

std::string FileReader::read_text(std::size_t count) {
  const std::vector<std::byte> bytes = read_up_to(count);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string read_file(const fs::path& path) {
  return FileReader(path).read_text(std::numeric_limits<std::size_t>::max());
}

bool is_same_file(const fs::path& first, const fs::path& second) {
  std::error_code error;
  if (fs::equivalent(first, second, error)) return true;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(first), error);
  return !error && resolved == fs::weakly_canonical(fs::absolute(second), error);
}

void require_writable(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored) || !path.has_filename()) refuse("cannot write {}: it is a folder", path.string());
  if (fs::exists(path, ignored) && access(path.c_str(), W_OK) != 0) {
    refuse("cannot write {}: {}", path.string(), last_error());
  }
  if (is_special(path)) return;
  const fs::path folder = follow_links(fs::absolute(path)).parent_path();
  if (!fs::is_directory(folder, ignored))
    refuse("cannot write {}: there is no folder {}", path.string(), folder.string());
  if (access(folder.c_str(), W_OK) != 0) refuse("cannot write {}: {}", path.string(), last_error());
}

void replace_file(const fs::path& path, std::span<const std::string_view> parts) {
  static std::atomic<int> serial;
  const bool special = is_special(path);
  const fs::path target = follow_links(path);
  const fs::path written = special ? path : target.parent_path() / fmt::format(".ganglion-{}-{}", getpid(), ++serial);

  const int file = open(written.c_str(), O_WRONLY | O_CLOEXEC | (special ? 0 : O_CREAT | O_EXCL), 0666);
  if (file < 0) throw std::runtime_error(fmt::format("cannot write {}: {}", path.string(), last_error()));
  if (struct stat old{}; !special && stat(target.c_str(), &old) == 0) fchmod(file, old.st_mode);
  const bool done =
      write_all(file, parts) && (special || (fsync(file) == 0 && rename(written.c_str(), target.c_str()) == 0));
  const std::string cause = last_error();
  close(file);
  if (done) return;
  if (!special) unlink(written.c_str());
  throw std::runtime_error(fmt::format("cannot write {}: {}", path.string(), cause));
}

void replace_file(const fs::path& path, std::string_view content) { replace_file(path, std::span(&content, 1)); }

}  // namespace ganglion
