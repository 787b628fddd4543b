// Reads a file, plain or gzipped, or a pipe a line at a time. Errors give the cause; callers add the file's name.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "base/interruptible_reader.hpp"
#include "base/readers.hpp"

namespace ganglion {

class LineReader {
 public:
  explicit LineReader(const std::filesystem::path& path);

  bool is_pipe() const { return pipe_.has_value(); }

  // In UTF-8 and without its end, which is CR, LF or both. It never looks ahead, which would wait on a pipe.
  // Empty at the end, after which a file that has grown gives more.
  std::optional<std::string> next();

 private:
  std::optional<char> next_byte();
  std::string take_line();

  std::optional<InterruptibleReader> pipe_;
  std::optional<FileReader> file_;
  std::string buffer_;  // from the file
  std::size_t taken_ = 0;
  std::string start_;            // the first two bytes, which tell the encoding
  const char* utf16_ = nullptr;  // or UTF-8, or else Windows-1252
  std::string line_;
  std::int64_t lines_ = 0;
  bool is_after_return_ = false;
};

}  // namespace ganglion
