#include "formats/spikes/spike_log.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ganglion {

std::int32_t neurons_in_a_row(const Shape& shape) {
  return static_cast<std::int32_t>(element_count(shape) / (shape.size() > 1 ? shape[0] : 1));
}

void require_only_spikes(const std::string& address, std::int64_t bad_step) {
  if (bad_step == 0) return;
  throw Halt(fmt::format(
      "'{}' held a value other than 0 or 1 in step {}, so it cannot be recorded as spikes; track it instead", address,
      with_commas(bad_step)));
}

bool SpikeSubject::has_rows() const {
  return std::ranges::any_of(blocks, [](const Block& block) { return block.rows > 1; });
}

std::vector<std::string> SpikeSubject::columns() const {
  std::vector<std::string> names{"step", "neuron"};
  if (has_rows()) names.emplace_back("row");
  if (blocks.size() > 1) names.emplace_back("block");
  return names;
}

std::string SpikeSubject::text() const {
  std::vector<std::string> parts;
  for (const Block& block : blocks)
    parts.push_back(fmt::format("{} [{}, {}]", printable(block.address), block.rows, block.neurons));
  return fmt::format("{}\n{} with the seed {}\n", fmt::join(columns(), ","), fmt::join(parts, " and "), seed);
}

std::string spike_stamp(const SpikeSubject& subject, std::int64_t last_step) {
  return subject.text() + std::to_string(last_step);
}

void require_stamp_reaches(const std::filesystem::path& path, const std::string& stamp, const SpikeSubject& subject,
                           std::int64_t step) {
  const auto second_line = [](const std::string& text) {
    const std::string rest = text.substr(text.find('\n') + 1);
    return rest.substr(0, rest.find('\n'));
  };
  const std::string wanted = subject.text();
  if (!stamp.starts_with(wanted)) {
    refuse("{}: it holds the spikes of {}, so those of {} cannot be added; name another file", path.string(),
           second_line(stamp), second_line(wanted));
  }
  const std::int64_t last_step = parse_integer(stamp.substr(wanted.size())).value_or(0);
  if (last_step < step) {
    refuse(
        "{}: its recording ends with step {}, and the run goes on after step {}, which would leave a gap; name "
        "another file",
        path.string(), with_commas(last_step), with_commas(step));
  }
}

}  // namespace ganglion
