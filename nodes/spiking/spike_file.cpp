#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "engine/model/node_builder.hpp"
#include "formats/table/number_columns.hpp"
#include "kernels/spiking/playback.hpp"
#include "nodes/data/table_properties.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

struct ListedSpike {
  int neuron;         // among those of all rows
  std::int64_t step;  // from 0
  std::size_t entry;  // of the file

  auto operator<=>(const ListedSpike&) const = default;
};

// The value in the column `block` of the spikes to play. It is empty if that is all of them.
std::optional<double> chosen_block(const NumberColumns& table, const Properties& properties) {
  if (!table.columns.contains("block")) {
    if (properties.has("block")) refuse("it has no column 'block' to choose by");
    return std::nullopt;
  }
  const std::vector<double>& column = table.columns.at("block");
  std::map<std::string, double> blocks;
  for (const double value : std::set<double>(column.begin(), column.end()))
    blocks[table.labels.empty() ? fmt::format("{}", value) : table.labels[static_cast<std::size_t>(value)]] = value;
  std::vector<std::string> names;
  for (const auto& [name, value] : blocks) names.push_back(name);
  if (!properties.has("block")) {
    if (names.size() > 1)
      refuse("it has spikes of the blocks {}; choose one with 'block'", printable(list_text(names)));
    return std::nullopt;
  }
  const std::string wanted = properties.text("block");
  if (blocks.contains(wanted)) return blocks.at(wanted);
  if (names.empty()) return std::nullopt;
  refuse("it has no spike of the block '{}', only of {}", wanted, printable(list_text(names)));
}

std::vector<ListedSpike> sorted_spikes(const NumberColumns& table, const Properties& properties) {
  constexpr std::int64_t latest_step = std::int64_t{1} << 53;  // doubles count exactly up to here
  const int units = properties.integer("units");
  const int batch = properties.integer("batch");
  const std::int64_t last = properties.has("period") ? properties.integer("period") : latest_step;
  const std::string steps = properties.has("period") ? fmt::format("a 'period' has the steps from 1 to {}", last)
                                                     : "a step is a whole number from 1";
  const std::string neurons = fmt::format("'units' is {}, so the neurons are numbered from 0 to {}", units, units - 1);
  const std::string rows = fmt::format("'batch' is {}, so the rows are numbered from 0 to {}", batch, batch - 1);
  const auto whole = [&](const char* name, std::size_t entry, int least, std::int64_t most, const std::string& rule) {
    const double value = table.columns.at(name)[entry];
    if (value < least || value > static_cast<double>(most) || value != std::floor(value))
      refuse("{}: '{}' is {}, but {}", table.place(entry), name, value, rule);
    return static_cast<std::int64_t>(value);
  };
  const std::optional<double> block = chosen_block(table, properties);
  const bool has_rows = table.columns.contains("row");
  if (!has_rows && batch > 1) refuse("'batch' is {}, so it needs a column 'row'", batch);
  std::vector<ListedSpike> spikes;
  for (std::size_t entry = 0; entry < table.rows(); ++entry) {
    if (block && table.columns.at("block")[entry] != *block) continue;
    const std::int64_t row = has_rows ? whole("row", entry, 0, batch - 1, rows) : 0;
    const auto neuron = static_cast<int>(row * units + whole("neuron", entry, 0, units - 1, neurons));
    spikes.push_back({neuron, whole("step", entry, 1, last, steps) - 1, entry});
  }
  std::ranges::sort(spikes);
  const auto twice = std::ranges::adjacent_find(
      spikes, [](const ListedSpike& a, const ListedSpike& b) { return a.neuron == b.neuron && a.step == b.step; });
  if (twice != spikes.end()) {
    refuse("{}: it repeats the spike of {}, and a neuron fires at most once in a step", table.place(twice[1].entry),
           table.place(twice->entry));
  }
  return spikes;
}

std::vector<ListedSpike> read_spike_file(const NodeBuilder& builder) {
  const std::filesystem::path path = builder.data_file("file");
  TableOptions options = table_options_in(builder.properties());
  options.header = true;
  try {
    const NumberColumns table = read_number_columns(path, {"step", "neuron"}, {"row", "block"}, options, "block");
    for (const std::string& warning : table.warnings) builder.warn_property("file", warning);
    return sorted_spikes(table, builder.properties());
  } catch (const InputError& error) {
    builder.refuse_property("file", fmt::format("{}: {}", path.string(), error.what()));
  }
}

void build_spike_file(NodeBuilder& builder) {
  using kernels::PlaySpikes;
  const Properties& properties = builder.properties();
  const Shape shape{properties.integer("batch"), properties.integer("units")};
  const BlockRef output = builder.add_block("spikes", Role::output, shape);
  const std::vector<ListedSpike> spikes = read_spike_file(builder);

  const Shape length{std::ssize(spikes) + 2 * std::int64_t{output.size()}};
  NodeBuilder::require_size("steps", length);
  limits::require_memory(sizeof(std::int64_t) * (length[0] + output.size()), "the lists of spikes");
  Array steps = Array::zeros(ElementType::i64, length);
  Array first = Array::zeros(ElementType::i32, shape);
  Array count = first;
  const std::span<std::int64_t> lists = steps.values<std::int64_t>();
  auto spike = spikes.begin();
  for (int neuron = 0, place = 0; neuron < output.size(); ++neuron) {
    lists[place++] = PlaySpikes::before_all;
    const int start = first.values<int>()[neuron] = place;
    for (; spike != spikes.end() && spike->neuron == neuron; ++spike) lists[place++] = spike->step;
    count.values<int>()[neuron] = place - start;
    lists[place++] = PlaySpikes::after_all;
  }

  const BlockRef time = builder.add_counter("time");
  const PlaySpikes kernel{.time = time,
                          .steps = builder.add_constant("steps", std::move(steps)),
                          .first = builder.add_constant("first", std::move(first)),
                          .count = builder.add_constant("count", std::move(count)),
                          .played = builder.add_block("played", Role::state, shape, ElementType::i32),
                          .spikes = output,
                          .period = properties.has("period") ? properties.integer("period") : 0};
  builder.add_task("play", Stage::forward, tasks::launch(kernel, output));
  builder.add_task("play", Stage::forward, tasks::count_run(time));
}

}  // namespace

NodeType spike_file() {
  using enum PropertyType;
  const Property decimal = *find_named(with_table_properties({}), "decimal");
  return {
      .name = "SpikeFile",
      .summary = "Neurons that fire in the steps that a file lists, such as one that --spike-log has written.",
      .properties =
          {{.name = "file",
            .type = path,
            .help = "a table or an NPZ file with the columns step, from 1, and neuron, from 0, in any order",
            .required = true},
           {.name = "units", .type = integer, .help = "the number of neurons", .required = true, .least = 1},
           {.name = "batch",
            .type = integer,
            .help = "the rows; for more than one, the file needs the column row",
            .fallback = "1",
            .least = 1},
           {.name = "period",
            .type = integer,
            .help = "the steps after which the file starts again; by default it plays once",
            .least = 1},
           {.name = "block",
            .type = text,
            .help = "which spikes to play if the file has the column block: an address, or in an NPZ file a number"},
           decimal},
      .blocks = {{"spikes", "[batch, units]: 1 for each neuron that fires in this step, and else 0"}},
      .tasks = {{"play", "gives the spikes of the next step"}},
      .build = build_spike_file,
      .traits = {.makes_nan = MakesNan::never, .binds_weights = false}};
}

}  // namespace ganglion::nodes
