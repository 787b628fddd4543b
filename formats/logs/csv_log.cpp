#include "formats/logs/csv_log.hpp"

#include <fmt/format.h>

#include <system_error>

#include "base/error.hpp"
#include "base/file_lock.hpp"
#include "base/text.hpp"
#include "formats/logs/csv.hpp"

namespace ganglion {
namespace {

// The bytes that a resumed run keeps: later rows are about to be computed again, and a last line may be cut short.
std::uintmax_t length_up_to(const std::filesystem::path& path, const std::string& header, std::int64_t step) {
  std::ifstream file(path, std::ios::binary);
  std::string line;
  if (!std::filesystem::is_regular_file(path) || !std::getline(file, line)) return 0;
  if (line != header && line != header + "\r") {
    refuse("{}: the log has other columns than this run tracks, so the run cannot add to it", path.string());
  }
  std::uintmax_t length = file.eof() ? 0 : line.size() + 1;
  while (std::getline(file, line) && !file.eof() && parse_integer(line.substr(0, line.find(','))).value_or(0) <= step) {
    length += line.size() + 1;
  }
  return length;
}

}  // namespace

std::string CsvLog::header_of(const std::vector<Columns>& columns) {
  std::string header = "step";
  for (const Columns& block : columns) {
    for (std::int64_t index = 0; index < block.size; ++index) header += "," + csv_text(block.title(index));
  }
  return header;
}

bool CsvLog::can_replace(const std::filesystem::path& path, const std::vector<Columns>& columns) {
  if (!std::filesystem::is_regular_file(path)) return true;
  std::string line;
  std::ifstream file(path);
  return !std::getline(file, line) || line == header_of(columns) || line == header_of(columns) + "\r";
}

CsvLog::CsvLog(const std::filesystem::path& path, const std::vector<Columns>& columns, std::int64_t rows_done)
    : path_(path), rows_(rows_done), lock_(lock_for_writing(path)) {
  const std::string header = header_of(columns);
  const std::uintmax_t kept = rows_done > 0 ? length_up_to(path, header, rows_done) : 0;
  if (kept > 0) std::filesystem::resize_file(path, kept);
  file_.open(path, std::ios::binary | (kept > 0 ? std::ios::app : std::ios::trunc));
  if (!file_) refuse("{}: cannot write the log: {}", path.string(), std::generic_category().message(errno));
  if (kept == 0) file_ << header << '\n';
  flush();
}

void CsvLog::write(const std::vector<std::span<const float>>& parts, std::int64_t count) {
  // The lock does not keep out another simulation in this process, or on another machine.
  if (const FileVersion now = FileVersion::of(path_);
      lock_ && now.inode == written_.inode && now.bytes != written_.bytes)
    throw Halt(
        fmt::format("{}: another run has written to this log meanwhile; give each its own file", path_.string()));
  std::string rows;
  for (std::int64_t step = 0; step < count; ++step) {
    rows += std::to_string(++rows_);
    for (const std::span<const float> part : parts) {
      const std::int64_t width = std::ssize(part) / count;
      fmt::format_to(std::back_inserter(rows), ",{}", fmt::join(part.subspan(step * width, width), ","));
    }
    rows += '\n';
  }
  file_ << rows;
  flush();
}

void CsvLog::flush() {
  if (!file_.flush())
    throw Halt(fmt::format("{}: cannot write the log: {}", path_.string(), std::generic_category().message(errno)));
  if (lock_) written_ = FileVersion::of(path_);
}

}  // namespace ganglion
