// An event file is a row of checksummed records, each a protobuf message. Its few fields are written here directly, so
// that logging needs neither protobuf nor TensorFlow's schema.
#include "formats/logs/event_log.hpp"

#include <unistd.h>

#include <array>
#include <bit>
#include <chrono>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"

namespace ganglion {
namespace {

// The numbers of the fields.
namespace event {
constexpr int wall_time = 1, step = 2, file_version = 3, summary = 5, session_log = 7;
}
constexpr int summary_value = 1;
constexpr int value_tag = 1;
constexpr int simple_value = 2;
constexpr int session_status = 1;
constexpr int status_start = 1;

template <class T>
std::string bytes_of(T value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
  return {bytes.begin(), bytes.end()};
}

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  return bytes + static_cast<char>(value);
}

std::string whole_field(int number, std::uint64_t value) { return varint(number << 3U) + varint(value); }
std::string field(int number, double value) { return varint(number << 3U | 1U) + bytes_of(value); }
std::string field(int number, const std::string& bytes) {
  return varint(number << 3U | 2U) + varint(bytes.size()) + bytes;
}
std::string field(int number, float value) { return varint(number << 3U | 5U) + bytes_of(value); }

// Castagnoli's CRC, rotated and offset as TensorFlow's records have it.
std::string masked_checksum(const std::string& bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> entries{};
    for (std::uint32_t index = 0; index < entries.size(); ++index) {
      entries[index] = index;
      for (int bit = 0; bit < 8; ++bit) entries[index] = entries[index] >> 1U ^ (entries[index] & 1U) * 0x82F63B78;
    }
    return entries;
  }();
  std::uint32_t sum = ~0U;
  for (const char byte : bytes) sum = sum >> 8U ^ table[(sum ^ static_cast<unsigned char>(byte)) & 0xFFU];
  return bytes_of(std::rotr(~sum, 15) + 0xA282EAD8);
}

std::string record(double time, std::int64_t step, const std::string& content) {
  const std::string message = field(event::wall_time, time) + whole_field(event::step, step) + content;
  const std::string length = bytes_of(std::uint64_t{message.size()});
  return length + masked_checksum(length) + message + masked_checksum(message);
}

double now() { return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count(); }

}  // namespace

bool EventLog::is_meant_by(const std::string& path) {
  std::error_code ignored;
  return path.ends_with('/') || std::filesystem::is_directory(path, ignored);
}

EventLog::EventLog(const std::filesystem::path& folder, const std::vector<Columns>& columns, std::int64_t steps_done)
    : steps_(steps_done), written_at_(now()) {
  for (const Columns& block : columns) {
    for (std::int64_t index = 0; index < block.size; ++index) tags_.push_back(field(value_tag, block.title(index)));
  }
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  // TensorBoard reads a folder's files in the order of their names.
  path_ = folder / fmt::format("events.out.tfevents.{:.6f}.ganglion.{}", written_at_, getpid());
  file_.open(path_, std::ios::binary);
  if (!file_) refuse("{}: cannot write the log: {}", folder.string(), error ? error.message() : last_error());
  append(record(written_at_, 0, field(event::file_version, std::string("brain.Event:2"))) +
         record(written_at_, steps_ + 1, field(event::session_log, whole_field(session_status, status_start))));
}

void EventLog::write(const std::vector<std::span<const float>>& parts, std::int64_t count) {
  const double start = std::exchange(written_at_, now());
  std::string records;
  for (std::int64_t row = 0; row < count; ++row) {
    std::string values;
    auto tag = tags_.begin();
    for (const std::span<const float> part : parts) {
      const std::size_t width = part.size() / count;
      for (const float value : part.subspan(row * width, width))
        values += field(summary_value, *tag++ + field(simple_value, value));
    }
    const double time = start + (written_at_ - start) * static_cast<double>(row + 1) / static_cast<double>(count);
    records += record(time, ++steps_, field(event::summary, values));
  }
  append(records);
}

void EventLog::append(const std::string& records) {
  if (!(file_ << records).flush())
    throw Halt(fmt::format("{}: cannot write the log: {}", path_.string(), last_error()));
}

}  // namespace ganglion
