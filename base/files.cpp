#include "base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>

#include <system_error>

#include "base/error.hpp"
#include "base/readers.hpp"
#include "base/text.hpp"

namespace ganglion {
namespace {

namespace fs = std::filesystem;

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

// A file in the making. Where the file system allows, it has no name until it is whole, so a kill leaves no litter.
class NewFile {
 public:
  explicit NewFile(const fs::path& folder) : name_(unused_name(folder)) {
    if (access("/proc/self/fd", X_OK) == 0) descriptor_ = open(folder.c_str(), O_WRONLY | O_CLOEXEC | O_TMPFILE, 0666);
    has_name_ = descriptor_ < 0;
    if (has_name_) descriptor_ = open(name_.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0666);
  }
  ~NewFile() {
    const int error = errno;
    if (descriptor_ >= 0) close(descriptor_);
    if (descriptor_ >= 0 && has_name_) unlink(name_.c_str());
    errno = error;
  }
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;

  static fs::path unused_name(const fs::path& folder) {
    return folder /
           fmt::format(".ganglion-{}-{}", getpid(), std::chrono::system_clock::now().time_since_epoch().count());
  }

  // These set errno if they fail.
  bool fill(std::span<const std::string_view> parts, const fs::path& like) const {
    if (struct stat old{}; descriptor_ >= 0 && stat(like.c_str(), &old) == 0) fchmod(descriptor_, old.st_mode);
    return descriptor_ >= 0 && write_all(descriptor_, parts) && fsync(descriptor_) == 0;
  }

  bool move_to(const fs::path& target) {
    const std::string own = fmt::format("/proc/self/fd/{}", descriptor_);
    has_name_ = has_name_ || linkat(AT_FDCWD, own.c_str(), AT_FDCWD, name_.c_str(), AT_SYMLINK_FOLLOW) == 0;
    return has_name_ && rename(name_.c_str(), target.c_str()) == 0;
  }

 private:
  fs::path name_;
  int descriptor_ = -1;
  bool has_name_ = false;
};

// The newest stays in its place all the while.
void age_versions(const fs::path& target, int count) {
  std::error_code error;
  if (count == 0 || !fs::exists(target, error)) return;
  for (int version = count; version > 1; --version)
    fs::rename(older_version(target, version - 1), older_version(target, version), error);
  const fs::path first = older_version(target, 1);
  fs::remove(first, error);
  if (link(target.c_str(), first.c_str()) == 0) return;
  const MappedFile old(target);
  replace_file(first, std::string_view(reinterpret_cast<const char*>(old.bytes.data()), old.bytes.size()));
}

// A rename lasts through a power cut only once its folder is synced. Not every file system can do that.
void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC | O_DIRECTORY);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

bool write_in_place(const fs::path& path, std::span<const std::string_view> parts) {
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  const bool is_written = file >= 0 && write_all(file, parts);
  return file >= 0 && close(file) == 0 && is_written;
}

bool write_and_rename(const fs::path& target, std::span<const std::string_view> parts, int older_versions) {
  NewFile file(target.parent_path());
  if (!file.fill(parts, target)) return false;
  age_versions(target, older_versions);
  if (!file.move_to(target)) return false;
  sync_folder(target.parent_path());
  return true;
}

}  // namespace

std::string last_error() { return std::generic_category().message(errno); }

std::string read_file(const fs::path& path, std::size_t most_bytes) {
  FileReader file(path);
  const std::size_t known = file.plain_size();
  std::string content = known > most_bytes ? "" : file.read_text(known);
  while (known <= most_bytes && content.size() <= most_bytes) {
    const std::string more = file.read_text(std::size_t{1} << 20U);
    if (more.empty()) return content;
    content += more;
  }
  refuse("it is larger than {}, the limit for such a file", bytes_text(most_bytes));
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

void replace_file(const fs::path& path, std::span<const std::string_view> parts, int older_versions) {
  if (is_special(path) ? write_in_place(path, parts)
                       : write_and_rename(follow_links(fs::absolute(path)), parts, older_versions))
    return;
  const std::string cause = last_error();
  std::error_code ignored;
  throw std::runtime_error(
      fmt::format("cannot write {}: {}{}", path.string(), cause,
                  fs::is_regular_file(path, ignored) ? ". The earlier file is left as it was" : ""));
}

fs::path older_version(const fs::path& path, int version) {
  return path.parent_path() / fmt::format("{}.old-{}{}", path.stem().string(), version, path.extension().string());
}

void replace_file(const fs::path& path, std::string_view content) { replace_file(path, std::span(&content, 1)); }

}  // namespace ganglion
