#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct gzFile_s;

namespace ganglion {

// Reads a file from its start, unpacking it if it is gzipped. Errors give the cause; callers add the file's name.
class FileReader {
 public:
  explicit FileReader(const std::filesystem::path& path);
  ~FileReader();
  FileReader(const FileReader&) = delete;
  FileReader& operator=(const FileReader&) = delete;

  // Fewer bytes come back only at the end. Memory grows with what is there, not with what a header claims.
  std::vector<std::byte> read_up_to(std::size_t count);
  std::string read_text(std::size_t count);

 private:
  gzFile_s* file_ = nullptr;
  std::size_t plausible_size_ = 0;
};

std::string read_file(const std::filesystem::path& path);

// Neither need exist.
bool is_same_file(const std::filesystem::path& first, const std::filesystem::path& second);

// Throws an InputError unless a file can be written at `path`. Changes nothing.
void require_writable(const std::filesystem::path& path);

// Writes beside the file and renames, so that a failure leaves the old file whole.
void replace_file(const std::filesystem::path& path, std::span<const std::string_view> parts);
void replace_file(const std::filesystem::path& path, std::string_view content);

}  // namespace ganglion
