#include "formats/spikes/growing_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <tuple>

#include "base/error.hpp"
#include "base/files.hpp"

namespace ganglion {

GrowingFile::GrowingFile(std::filesystem::path path, std::uint64_t kept)
    : path_(std::move(path)),
      written_(kept),
      descriptor_(open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_APPEND, 0666)) {
  if (descriptor_ < 0 || ftruncate(descriptor_, static_cast<off_t>(kept)) != 0) fail();
}

GrowingFile::~GrowingFile() { close(descriptor_); }

void GrowingFile::end_record() {
  constexpr std::size_t bytes_at_once = 1U << 18U;  // few calls of the system, from a buffer that stays in the cache
  if (buffer_.size() >= bytes_at_once) flush();
}

void GrowingFile::flush() {
  for (std::string_view rest = buffer_; !rest.empty();) {
    const ssize_t count = write(descriptor_, rest.data(), rest.size());
    if (count < 0 && errno != EINTR) fail();
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
  written_ += buffer_.size();
  buffer_.clear();
}

void GrowingFile::sync() {
  flush();
  if (fsync(descriptor_) != 0) fail();
}

void GrowingFile::fail() {
  const std::string cause = last_error();
  std::ignore = ftruncate(descriptor_, static_cast<off_t>(written_));
  throw Halt(fmt::format("{}: cannot write the spikes: {}", path_.string(), cause));
}

}  // namespace ganglion
