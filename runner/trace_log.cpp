#include "runner/trace_log.hpp"

#include <fmt/format.h>

#include <system_error>

#include "formats/csv.hpp"
#include "formats/error.hpp"
#include "formats/text.hpp"

namespace ganglion::runner {
namespace {

std::string header_of(const Model& model, const std::vector<std::string>& addresses) {
  std::string header = "step";
  for (const std::string& address : addresses) {
    const std::int64_t size = model.blocks[model.block_at(address)].size();
    for (std::int64_t index = 0; index < size; ++index) {
      header += ',';
      header += csv_text(size == 1 ? address : fmt::format("{}[{}]", address, index));
    }
  }
  return header;
}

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

TraceLog::TraceLog(const std::filesystem::path& path, const Model& model, const std::vector<std::string>& addresses,
                   std::int64_t steps_done)
    : path_(path), blocks_(addresses.size()) {
  const std::string header = header_of(model, addresses);
  const std::uintmax_t kept = steps_done > 0 ? length_up_to(path, header, steps_done) : 0;
  if (kept > 0) std::filesystem::resize_file(path, kept);
  file_.open(path, std::ios::binary | (kept > 0 ? std::ios::app : std::ios::trunc));
  if (!file_) refuse("{}: cannot write the log: {}", path.string(), std::generic_category().message(errno));
  if (kept == 0) file_ << header << '\n';
  flush();
}

void TraceLog::write(const Trace& trace) {
  std::string rows;
  for (std::int64_t step = 0; step < trace.steps; ++step) {
    rows += std::to_string(trace.first_step + step);
    for (const Array& block : std::span(trace.blocks).first(blocks_)) {
      const std::int64_t width = block.shape[1];
      fmt::format_to(std::back_inserter(rows), ",{}",
                     fmt::join(block.values<float>().subspan(step * width, width), ","));
    }
    rows += '\n';
  }
  file_ << rows;
  flush();
}

void TraceLog::flush() {
  if (file_.flush()) return;
  throw LogFailure(fmt::format("{}: cannot write the log: {}", path_.string(), std::generic_category().message(errno)));
}

}  // namespace ganglion::runner
