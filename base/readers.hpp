// Bytes from the start of a file. Errors give the cause; callers add the file's name.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

struct gzFile_s;

namespace ganglion {

class Reader {
 public:
  Reader() = default;
  virtual ~Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  // Fewer bytes come back only at the end. Memory grows with what is there, not with what a header claims.
  std::vector<std::byte> read_up_to(std::size_t count);
  std::string read_text(std::size_t count);

 protected:
  // All of it, except at the end.
  virtual std::size_t fill(std::span<std::byte> bytes) = 0;

  // Up to this, room is made at once.
  virtual std::size_t plausible_size() const = 0;

 private:
  template <class Bytes>
  Bytes read_into(std::size_t count);
};

// It unpacks a file that is gzipped.
class FileReader : public Reader {
 public:
  explicit FileReader(const std::filesystem::path& path);
  ~FileReader() override;

  // Of a regular file that is not gzipped, and otherwise 0.
  std::size_t plain_size() const;
  std::size_t position() const;

 private:
  std::size_t fill(std::span<std::byte> bytes) override;
  std::size_t plausible_size() const override;

  gzFile_s* file_ = nullptr;
  std::size_t size_ = 0;
};

// The system reads pages as they are touched, and drops them when it needs the room.
struct MappedFile {
  explicit MappedFile(const std::filesystem::path& path);

  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

}  // namespace ganglion
