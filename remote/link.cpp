#include "remote/link.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>
#include <zstd.h>

#include <array>
#include <bit>
#include <cstring>
#include <memory>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace ganglion::remote {
namespace {

constexpr std::string_view greeting = "ganglion link: ";
// The format counts up with each change of remote/fields.hpp.
constexpr std::string_view own_version = GANGLION_VERSION ", format 1";

constexpr std::size_t largest_frame = std::size_t{1} << 31U;
constexpr std::size_t largest_prefix = std::size_t{8} << 20U;  // a larger frame holds a file, which does not come twice
using FrameLength = std::uint32_t;
static_assert(std::endian::native == std::endian::little);

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result) != 0) refuse("a message is malformed: {}", ZSTD_getErrorName(result));
  return result;
}

bool may_try_again() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

std::string FrameWriter::pack(std::string frame) {
  constexpr std::size_t reach_of_plain_matching = 1U << 17U;
  if (frame.size() > largest_frame) refuse("more than {} cannot be sent at once", bytes_text(largest_frame));
  std::string bytes = std::exchange(has_greeted_, true) ? "" : fmt::format("{}{}\n", greeting, own_version);
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> packer(ZSTD_createCCtx(), ZSTD_freeCCtx);
  checked(ZSTD_CCtx_setParameter(packer.get(), ZSTD_c_compressionLevel, 1));
  checked(ZSTD_CCtx_setParameter(packer.get(), ZSTD_c_checksumFlag, 1));
  if (previous_.size() > reach_of_plain_matching)
    checked(ZSTD_CCtx_setParameter(packer.get(), ZSTD_c_enableLongDistanceMatching, 1));
  checked(ZSTD_CCtx_refPrefix(packer.get(), previous_.data(), previous_.size()));
  const std::size_t start = bytes.size() + sizeof(FrameLength);
  bytes.resize(start + ZSTD_compressBound(frame.size()));
  const auto length = static_cast<FrameLength>(
      checked(ZSTD_compress2(packer.get(), &bytes[start], bytes.size() - start, frame.data(), frame.size())));
  std::memcpy(&bytes[start - sizeof length], &length, sizeof length);
  bytes.resize(start + length);
  if (frame.size() <= largest_prefix) previous_ = std::move(frame);
  return bytes;
}

// A login script may print anything before it.
bool FrameReader::take_greeting() {
  constexpr std::size_t most_noise = 1U << 16U;
  const std::size_t start = unread_.find(greeting);
  const std::size_t end = unread_.find('\n', start);
  if (end == std::string::npos) {
    if (unread_.size() > most_noise) refuse("the other side is not Ganglion: it says {}", quoted_start(unread_));
    return false;
  }
  const std::string version = unread_.substr(start + greeting.size(), end - start - greeting.size());
  if (version != own_version) {
    refuse("the other side is Ganglion {}, and this one is '{}'. Install the same version on both.",
           quoted_start(version), own_version);
  }
  unread_.erase(0, end + 1);
  return was_greeted_ = true;
}

std::optional<std::string> FrameReader::next() {
  FrameLength length = 0;
  if ((!was_greeted_ && !take_greeting()) || unread_.size() < sizeof length) return std::nullopt;
  std::memcpy(&length, unread_.data(), sizeof length);
  // Stray text would otherwise pass for the length of a frame that never ends.
  constexpr std::string_view magic = "\x28\xB5\x2F\xFD";
  if (!magic.starts_with(std::string_view(unread_).substr(sizeof length, magic.size())))
    refuse("a message is malformed: it starts with {}", quoted_start(unread_));
  if (unread_.size() - sizeof length < length) return std::nullopt;

  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> unpacker(ZSTD_createDCtx(), ZSTD_freeDCtx);
  checked(ZSTD_DCtx_refPrefix(unpacker.get(), previous_.data(), previous_.size()));
  ZSTD_inBuffer input{&unread_[sizeof length], length, 0};
  // It grows with what really comes out, whatever size the frame claims.
  std::string frame;
  ZSTD_outBuffer output{};
  for (std::size_t to_come = 1; to_come > 0;) {
    if (output.pos < frame.size() || frame.size() > largest_frame) refuse("a message is malformed: it does not end");
    frame.resize(2 * frame.size() + ZSTD_DStreamOutSize());
    output = {frame.data(), frame.size(), output.pos};
    to_come = checked(ZSTD_decompressStream(unpacker.get(), &output, &input));
  }
  frame.resize(output.pos);
  unread_.erase(0, sizeof length + length);
  if (frame.size() <= largest_prefix) previous_ = frame;
  return frame;
}

Link::Link(int input, int output) : input_(input), output_(output) {
  for (const int each : {input, output}) fcntl(each, F_SETFL, fcntl(each, F_GETFL) | O_NONBLOCK);
}

void Link::pump(std::chrono::milliseconds patience, int waker) {
  std::array<pollfd, 3> waits{{{input_, POLLIN, 0}, {unsent_.empty() ? -1 : output_, POLLOUT, 0}, {waker, POLLIN, 0}}};
  poll(waits.data(), waits.size(), static_cast<int>(patience.count()));
  // Reading comes first, so that the other side's last words are not lost.
  if (waits[0].revents != 0) {
    std::array<char, 1U << 16U> bytes;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    const ssize_t count = read(input_, bytes.data(), bytes.size());
    if (count == 0 || (count < 0 && !may_try_again()))
      throw LinkLost(count == 0 ? "the link has closed" : last_error());
    if (count > 0) {
      reader_.add({bytes.data(), static_cast<std::size_t>(count)});
      last_heard_ = std::chrono::steady_clock::now();
    }
  }
  if (waits[1].revents == 0) return;
  const std::string_view rest = std::string_view(unsent_).substr(sent_);
  ssize_t count = ::send(output_, rest.data(), rest.size(), MSG_NOSIGNAL);
  if (count < 0 && errno == ENOTSOCK) count = write(output_, rest.data(), rest.size());
  if (count < 0 && !may_try_again() && waits[0].revents == 0) throw LinkLost(last_error());
  sent_ += std::max<ssize_t>(count, 0);
  if (sent_ < unsent_.size()) return;
  unsent_ = {};
  sent_ = 0;
}

std::string Link::await_frame(const std::function<bool()>& gives_up) {
  for (;; pump(std::chrono::milliseconds(50))) {
    if (std::optional<std::string> frame = receive()) return std::move(*frame);
    if (gives_up()) throw LinkLost("no answer has come");
  }
}

void Link::flush(const std::function<bool()>& gives_up) {
  for (; !unsent_.empty(); pump(std::chrono::milliseconds(50))) {
    if (gives_up()) throw LinkLost("the other side takes no more");
  }
}

std::function<bool()> after(std::chrono::seconds patience) {
  return [end = std::chrono::steady_clock::now() + patience] { return std::chrono::steady_clock::now() > end; };
}

}  // namespace ganglion::remote
