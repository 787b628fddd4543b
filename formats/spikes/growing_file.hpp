// A file that grows by whole records, even if the disk fills up.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace ganglion {

class GrowingFile {
 public:
  // Keeps the first `kept` bytes, and makes the file if there is none. All members throw a Halt if they cannot write.
  GrowingFile(std::filesystem::path path, std::uint64_t kept);
  ~GrowingFile();
  GrowingFile(const GrowingFile&) = delete;
  GrowingFile& operator=(const GrowingFile&) = delete;

  void append(std::string_view bytes) { buffer_ += bytes; }
  void end_record();

  // Writes all that was appended. `sync` also waits for the disk.
  void flush();
  void sync();

  std::uint64_t written_bytes() const { return written_; }

 private:
  [[noreturn]] void fail();

  std::filesystem::path path_;
  std::uint64_t written_;
  int descriptor_;
  std::string buffer_;
};

}  // namespace ganglion
