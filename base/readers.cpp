#include "base/readers.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"

namespace ganglion {

namespace fs = std::filesystem;

template <class Bytes>
Bytes Reader::read_into(std::size_t count) {
  constexpr std::size_t largest_chunk = std::size_t{1} << 20U;
  Bytes bytes;
  if (count <= plausible_size()) bytes.reserve(count);
  for (std::size_t chunk = 4096; bytes.size() < count; chunk = std::min(2 * chunk, largest_chunk)) {
    const std::size_t start = bytes.size();
    const std::size_t wanted = std::min(chunk, count - start);
    bytes.resize(start + wanted);
    const std::size_t got = fill(std::as_writable_bytes(std::span(bytes)).subspan(start));
    bytes.resize(start + got);
    if (got < wanted) break;
  }
  return bytes;
}

std::vector<std::byte> Reader::read_up_to(std::size_t count) { return read_into<std::vector<std::byte>>(count); }

std::string Reader::read_text(std::size_t count) { return read_into<std::string>(count); }

FileReader::FileReader(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) refuse("it is a folder, not a file");
  file_ = gzopen(path.c_str(), "rbe");
  if (file_ == nullptr) refuse("cannot open it: {}", last_error());
  gzbuffer(file_, 1U << 17U);
  if (const std::size_t size = fs::file_size(path, error); !error) size_ = size;
}

FileReader::~FileReader() { gzclose(file_); }

std::size_t FileReader::plain_size() const { return gzdirect(file_) != 0 ? size_ : 0; }

std::size_t FileReader::position() const { return gztell(file_); }

std::size_t FileReader::plausible_size() const {
  constexpr std::size_t usual_compression = 8;
  return gzdirect(file_) != 0 ? size_ : size_ * usual_compression;
}

std::size_t FileReader::fill(std::span<std::byte> bytes) {
  const int got = gzread(file_, bytes.data(), static_cast<unsigned>(bytes.size()));
  int status = Z_OK;
  gzerror(file_, &status);
  if (status == Z_ERRNO) refuse("cannot read it: {}", last_error());
  if (status == Z_BUF_ERROR) refuse("its gzip data is cut short");
  if (status != Z_OK) refuse("its gzip data is damaged");
  // So that a file that grows can be read on.
  gzclearerr(file_);
  return got;
}

MappedFile::MappedFile(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const off_t size = file < 0 ? -1 : lseek(file, 0, SEEK_END);
  void* start = size <= 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_SHARED, file, 0);
  const std::string cause = last_error();
  if (file >= 0) close(file);
  if (size == 0) return;
  if (start == MAP_FAILED) refuse("cannot open it: {}", cause);
  bytes = {static_cast<const std::byte*>(start), static_cast<std::size_t>(size)};
  owner = std::shared_ptr<void>(start, [size](void* mapped) { munmap(mapped, size); });
}

}  // namespace ganglion
