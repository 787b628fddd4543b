#include "formats/line_reader.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/file_kind.hpp"

namespace ganglion {

LineReader::LineReader(const std::filesystem::path& path) {
  if (std::filesystem::is_other(path)) {
    pipe_.emplace(path);
  } else {
    file_.emplace(path);
    refill();
  }
}

bool LineReader::refill() {
  constexpr std::size_t chunk_bytes = 16384;
  std::string bytes = pipe_ ? pipe_->read_some(chunk_bytes) : file_->read_text(chunk_bytes);
  const bool has_more = !bytes.empty();
  if (has_more && !std::exchange(has_started_, true)) require_text(bytes);
  buffer_.erase(0, std::exchange(taken_, 0));
  // NOLINTNEXTLINE(performance-move-const-arg): `decode` takes it by value
  buffer_ += has_more ? decoder_.decode(std::move(bytes)) : decoder_.finish();
  return has_more;
}

std::string LineReader::take_line(std::size_t end) {
  std::string line = buffer_.substr(taken_, end - taken_);
  is_after_return_ = buffer_[end] == '\r';
  taken_ = std::min(end + 1, buffer_.size());
  ++lines_;
  if (line.find('\0') != std::string::npos) refuse("line {} holds a zero byte, so it is damaged or no text", lines_);
  if (line.ends_with('\x1A')) line.pop_back();
  ensure_utf8(line);
  return line;
}

std::optional<std::string> LineReader::next() {
  std::size_t length = 0;  // of the line so far
  for (bool has_more = true;; has_more = refill()) {
    if (taken_ < buffer_.size() && std::exchange(is_after_return_, false) && buffer_[taken_] == '\n') ++taken_;
    const auto start = buffer_.begin() + taken_;
    const auto end = std::find_if(start + length, buffer_.end(), [](char c) { return c == '\r' || c == '\n'; });
    length = end - start;
    if (length > limits::stream_line_bytes)
      refuse("line {} is longer than {}", lines_ + 1, bytes_text(limits::stream_line_bytes));
    if (end != buffer_.end() || (!has_more && length > 0)) return take_line(taken_ + length);
    if (!has_more) return std::nullopt;
  }
}

}  // namespace ganglion
