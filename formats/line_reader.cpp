#include "formats/line_reader.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "formats/file_kind.hpp"

namespace ganglion {

LineReader::LineReader(const std::filesystem::path& path) {
  if (std::filesystem::is_other(path)) {
    pipe_.emplace(path);
    return;
  }
  buffer_ = file_.emplace(path).read_text(signature_bytes);
  require_text(buffer_);
}

std::optional<char> LineReader::next_byte() {
  constexpr std::size_t chunk_bytes = 16384;
  if (pipe_) return pipe_->next();
  if (file_ && taken_ == buffer_.size()) {
    buffer_ = file_->read_text(chunk_bytes);
    taken_ = 0;
  }
  return taken_ < buffer_.size() ? std::optional(buffer_[taken_++]) : std::nullopt;
}

std::string LineReader::take_line() {
  std::string line = std::exchange(line_, {});
  if (++lines_ == 1) require_text(line);
  if (utf16_ != nullptr) line = to_utf8(std::move(line), utf16_);
  if (line.find('\0') != std::string::npos) refuse("line {} holds a zero byte, so it is damaged or no text", lines_);
  line = decode_text(line);
  if (line.ends_with('\x1A')) line.pop_back();
  return is_utf8(line) ? line : to_utf8(line, "WINDOWS-1252");
}

std::optional<std::string> LineReader::next() {
  while (const std::optional<char> byte = next_byte()) {
    line_ += *byte;
    if (start_.size() < 2) utf16_ = utf16_encoding(start_ += *byte);
    if (line_.size() > limits::stream_line_bytes)
      refuse("line {} is longer than {}", lines_ + 1, bytes_text(limits::stream_line_bytes));
    char last = *byte;
    if (utf16_ != nullptr) {
      if (line_.size() % 2 != 0) continue;
      const char before = line_[line_.size() - 2];
      const auto [high, low] =
          std::string_view(utf16_).ends_with("BE") ? std::pair(before, last) : std::pair(last, before);
      last = high == 0 ? low : '\0';
    }
    const bool ends_crlf = std::exchange(is_after_return_, last == '\r') && last == '\n';
    if (last != '\r' && last != '\n') continue;
    line_.resize(line_.size() - (utf16_ != nullptr ? 2 : 1));
    if (!ends_crlf) return take_line();
  }
  return line_.empty() ? std::nullopt : std::optional(take_line());
}

}  // namespace ganglion
