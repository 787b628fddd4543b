// Reads a file, plain or gzipped, or a pipe a line at a time. Errors give the cause; callers add the file's name.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "base/interruptible_reader.hpp"
#include "base/readers.hpp"
#include "base/unicode.hpp"

namespace ganglion {

class LineReader {
 public:
  explicit LineReader(const std::filesystem::path& path);

  bool is_pipe() const { return pipe_.has_value(); }

  // In UTF-8 and without its end, which is CR, LF or both. It never looks ahead, which would wait on a pipe.
  // Empty at the end, after which a file that has grown gives more.
  std::optional<std::string> next();

 private:
  // False at the end.
  bool refill();
  std::string take_line(std::size_t end);

  std::optional<InterruptibleReader> pipe_;
  std::optional<FileReader> file_;
  TextDecoder decoder_;
  std::string buffer_;
  std::size_t taken_ = 0;  // of the buffer
  std::int64_t lines_ = 0;
  bool has_started_ = false;
  bool is_after_return_ = false;
};

}  // namespace ganglion
