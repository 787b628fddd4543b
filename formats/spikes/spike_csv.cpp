// CSV has no place for a stamp that every reader would pass over, so it stands in an extended attribute.
#include <fmt/format.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/readers.hpp"
#include "base/text.hpp"
#include "formats/arrays/array.hpp"
#include "formats/logs/csv.hpp"
#include "formats/spikes/growing_file.hpp"
#include "formats/spikes/spike_log.hpp"

namespace ganglion {
namespace {

constexpr const char* stamp_attribute = "user.ganglion.spikes";

// The attribute starts with the file's length, since it outlives a program that writes the file anew.
std::optional<std::string> stamp_of_csv(const std::filesystem::path& path) {
  std::array<char, 4096> value{};
  const ssize_t size = getxattr(path.c_str(), stamp_attribute, value.data(), value.size());
  const std::string text(value.data(), std::max<ssize_t>(size, 0));
  const std::size_t end = text.find('\n');
  const std::optional<std::int64_t> bytes = parse_integer(text.substr(0, end));
  if (!bytes || *bytes > FileVersion::of(path).bytes) return std::nullopt;
  return text.substr(end + 1);
}

std::int64_t step_of_last_line(std::string_view lines) {
  lines.remove_prefix(lines.rfind('\n', lines.size() - 2) + 1);
  return parse_integer(lines.substr(0, lines.find(','))).value_or(0);
}

// Later rows are about to be computed again, and a last line may be cut short.
std::string_view lines_up_to(std::string_view text, std::int64_t step) {
  text = text.substr(0, text.rfind('\n') + 1);
  while (!text.empty() && step_of_last_line(text) > step) text = text.substr(0, text.rfind('\n', text.size() - 2) + 1);
  return text;
}

// Without a stamp, another program may have written the file, and only a spike proves that a step was recorded.
void require_rows_reach(const std::filesystem::path& path, std::string_view rows, std::int64_t steps_done) {
  std::int64_t last_step = 0;
  for (std::int64_t line = 2; !rows.empty(); ++line) {
    const std::size_t end = rows.find('\n');
    if (end == std::string_view::npos && last_step > steps_done) return;
    const std::optional<std::int64_t> step = parse_integer(rows.substr(0, rows.find_first_of(",\n")));
    if (end == std::string_view::npos || !step || *step < last_step)
      refuse("{}: its line {} is not as Ganglion wrote it, so the run cannot add to it; name another file",
             path.string(), with_commas(line));
    last_step = *step;
    rows.remove_prefix(end + 1);
  }
  if (last_step >= steps_done) return;
  refuse(
      "{}: its last spike is in step {}, and it has lost the mark that would tell whether its recording reaches step "
      "{}; name another file",
      path.string(), with_commas(last_step), with_commas(steps_done));
}

// Returns the length of what stays of the file.
std::uint64_t start_csv(const OutputFile& file, const SpikeSubject& subject, std::int64_t steps_done,
                        const Warn& warn) {
  const std::filesystem::path& path = file.path();
  const std::string header = fmt::format("{}\n", fmt::join(subject.columns(), ","));
  if (steps_done == 0 || FileVersion::of(path).bytes == 0) {
    std::ranges::for_each(file.replace(header), warn);
    return header.size();
  }
  const MappedFile earlier(path);
  const std::string_view kept = lines_up_to(as_text(earlier.bytes), steps_done);
  const std::optional<std::string> stamp = stamp_of_csv(path);
  if (stamp) require_stamp_reaches(path, *stamp, subject, steps_done);
  if (!kept.starts_with(header))
    refuse("{}: it has other columns than this run records, so the run cannot add to it", path.string());
  if (stamp) return kept.size();
  require_rows_reach(path, as_text(earlier.bytes).substr(header.size()), steps_done);
  std::ranges::for_each(file.replace(kept), warn);
  return kept.size();
}

class SpikeCsv : public SpikeLog {
 public:
  SpikeCsv(OutputFile file, SpikeSubject subject, std::int64_t steps_done, const Warn& warn)
      : file_(std::move(file)),
        subject_(std::move(subject)),
        has_rows_(subject_.has_rows()),
        rows_(file_.path(), start_csv(file_, subject_, steps_done, warn)) {
    for (const SpikeSubject::Block& block : subject_.blocks)
      endings_.push_back(subject_.blocks.size() > 1 ? "," + csv_text(block.address) + "\n" : "\n");
    stamp(steps_done);
  }

  void write(std::int64_t step, std::int32_t block, std::span<const std::int32_t> indices) override {
    const std::string start = std::to_string(step) + ',';
    const std::int32_t neurons = subject_.blocks[block].neurons;
    const auto append_number = [this](std::int32_t number) {
      const fmt::format_int digits(number);
      rows_.append({digits.data(), digits.size()});
    };
    for (const std::int32_t index : indices) {
      rows_.append(start);
      append_number(has_rows_ ? index % neurons : index);
      if (has_rows_) {
        rows_.append(",");
        append_number(index / neurons);
      }
      rows_.append(endings_[block]);
    }
    rows_.end_record();
  }

  void secure(std::int64_t last_step) override {
    rows_.sync();
    stamp(last_step);
  }

  void close(std::int64_t last_step) override {
    rows_.flush();
    stamp(last_step);
    file_.replace([] {}, FileVersion::of(file_.path()));  // marks it as a result that nobody has changed
  }

 private:
  void stamp(std::int64_t last_step) const {
    const std::string value = fmt::format("{}\n{}", rows_.written_bytes(), spike_stamp(subject_, last_step));
    if (setxattr(file_.path().c_str(), stamp_attribute, value.data(), value.size(), 0) != 0)
      removexattr(file_.path().c_str(), stamp_attribute);
  }

  OutputFile file_;
  SpikeSubject subject_;
  bool has_rows_;
  GrowingFile rows_;
  std::vector<std::string> endings_;  // of each block's lines
};

}  // namespace

std::unique_ptr<SpikeLog> open_spike_csv(const OutputFile& file, const SpikeSubject& subject, std::int64_t steps_done,
                                         const Warn& warn) {
  return std::make_unique<SpikeCsv>(file, subject, steps_done, warn);
}

}  // namespace ganglion
