// Offsets and signatures are those of PKWARE's APPNOTE, with its ZIP64 records.
#include "formats/arrays/zip.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "formats/arrays/array.hpp"

namespace ganglion {
namespace {

constexpr std::uint64_t end_signature = 0x06054B50;
constexpr std::uint64_t long_end_locator_signature = 0x07064B50;
constexpr std::uint64_t member_signature = 0x02014B50;
constexpr std::uint64_t stored = 0;
constexpr std::uint64_t deflated = 8;

[[noreturn]] void refuse_damage() { refuse("its ZIP archive is damaged or cut short"); }

class MemberReader : public Reader {
 public:
  MemberReader(const ZipArchive::Member& member, std::span<const std::byte> packed) : member_(member), rest_(packed) {
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ~MemberReader() override { inflateEnd(&stream_); }

 private:
  std::size_t plausible_size() const override { return 8 * member_.packed_size; }

  std::size_t fill(std::span<std::byte> bytes) override {
    const std::size_t got = member_.method == stored ? copy(bytes) : unpack(bytes);
    checksum_ = checksum(as_text(bytes.first(got)), checksum_);
    if (got < bytes.size() && checksum_ != member_.checksum) refuse_damage();
    return got;
  }

  std::size_t copy(std::span<std::byte> bytes) {
    const std::size_t count = std::min(bytes.size(), rest_.size());
    std::ranges::copy(rest_.first(count), bytes.begin());
    rest_ = rest_.subspan(count);
    return count;
  }

  std::size_t unpack(std::span<std::byte> bytes) {
    stream_.next_out = reinterpret_cast<Bytef*>(bytes.data());
    stream_.avail_out = bytes.size();
    while (stream_.avail_out > 0 && !has_ended_) {
      const std::size_t offered = std::min<std::size_t>(rest_.size(), 1U << 30U);
      stream_.next_in = reinterpret_cast<Bytef*>(const_cast<std::byte*>(rest_.data()));
      stream_.avail_in = offered;
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END) refuse_damage();
      has_ended_ = status == Z_STREAM_END;
      rest_ = rest_.subspan(offered - stream_.avail_in);
    }
    return bytes.size() - stream_.avail_out;
  }

  ZipArchive::Member member_;
  std::span<const std::byte> rest_;
  z_stream stream_{};
  std::uint32_t checksum_ = 0;
  bool has_ended_ = false;
};

}  // namespace

std::span<const std::byte> ZipArchive::part(std::uint64_t position, std::uint64_t size) const {
  if (position > file_.bytes.size() || size > file_.bytes.size() - position) refuse_damage();
  return file_.bytes.subspan(position, size);
}

std::uint64_t ZipArchive::number(std::uint64_t position, std::size_t size) const {
  std::uint64_t value = 0;
  std::memcpy(&value, part(position, size).data(), size);
  return value;
}

ZipArchive::ZipArchive(const std::filesystem::path& path) : file_(path) {
  constexpr std::size_t end_size = 22;
  constexpr std::size_t longest_comment = 0xFFFF;
  std::uint64_t end = file_.bytes.size() - end_size;
  while (number(end, 4) != end_signature) {
    if (file_.bytes.size() - --end > end_size + longest_comment) refuse_damage();
  }
  std::uint64_t count = number(end + 10, 2);
  std::uint64_t position = number(end + 16, 4);
  if (end >= 20 && number(end - 20, 4) == long_end_locator_signature) {
    const std::uint64_t long_end = number(end - 12, 8);
    count = number(long_end + 32, 8);
    position = number(long_end + 48, 8);
  }
  for (; count > 0; --count) position = read_member(position);
}

// Returns where the next one starts.
std::uint64_t ZipArchive::read_member(std::uint64_t position) {
  if (number(position, 4) != member_signature) refuse_damage();
  Member member{number(position + 8, 2),  number(position + 10, 2), number(position + 16, 4),
                number(position + 20, 4), number(position + 24, 4), number(position + 42, 4)};
  const std::span<const std::byte> name = part(position + 46, number(position + 28, 2));
  const std::uint64_t first_extra = position + 46 + name.size();
  const std::uint64_t extras_end = first_extra + number(position + 30, 2);
  for (std::uint64_t extra = first_extra; extra + 4 <= extras_end; extra += 4 + number(extra + 2, 2)) {
    if (number(extra, 2) != 1) continue;
    std::uint64_t next = extra + 4;
    for (std::uint64_t* field : {&member.size, &member.packed_size, &member.position}) {
      if (*field == 0xFFFFFFFF) *field = number(std::exchange(next, next + 8), 8);
    }
  }
  members_[{reinterpret_cast<const char*>(name.data()), name.size()}] = member;
  return extras_end + number(position + 32, 2);
}

std::vector<std::string> ZipArchive::names() const {
  std::vector<std::string> names;
  for (const auto& [name, member] : members_) names.push_back(name);
  return names;
}

std::unique_ptr<Reader> ZipArchive::open(const std::string& name) const {
  const Member& member = members_.at(name);
  if ((member.flags & 1U) != 0) refuse("'{}' is encrypted", name);
  if (member.method != stored && member.method != deflated)
    refuse("'{}' is packed by another method than deflate", name);
  const std::uint64_t start = member.position + 30 + number(member.position + 26, 2) + number(member.position + 28, 2);
  return std::make_unique<MemberReader>(member, part(start, member.packed_size));
}

}  // namespace ganglion
