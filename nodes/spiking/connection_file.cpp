#include <cmath>

#include "base/text.hpp"
#include "formats/table/number_columns.hpp"
#include "nodes/data/table_properties.hpp"
#include "nodes/spiking/projections.hpp"

namespace ganglion::spiking {
namespace {

ConnectionList checked_list(const NumberColumns& table, const Projection& defaults, const Wiring& sizes,
                            std::optional<int> neurons) {
  const auto whole = [&](const std::string& name, std::size_t row, int least, int most, const auto& range) {
    const double value = table.columns.at(name)[row];
    if (value >= least && value <= most && value == std::floor(value)) return static_cast<int>(value);
    refuse("{}: '{}' is {}, but {}", table.place(row), name, value, range());
  };
  const auto indices = [](const char* what, int count) {
    return fmt::format("the {} are numbered from 0 to {}", what, with_commas(count - 1));
  };
  const int sources = neurons.value_or(static_cast<int>(largest_block));
  const int longest = sizes.longest_possible_delay();
  const bool has_weights = table.columns.contains("weight");
  const bool has_delays = table.columns.contains("delay");
  ConnectionList list;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const int pre = list.pre.emplace_back(whole("pre", row, 0, sources - 1, [&] {
      return neurons ? indices("values of the input", sources) : "an index is a whole number from 0";
    }));
    const int post =
        list.post.emplace_back(whole("post", row, 0, sizes.units - 1, [&] { return indices("units", sizes.units); }));
    Projection::Values values{};
    if (!has_weights || !has_delays) values = defaults.values_of(pre, post, static_cast<int>(row), longest);
    list.delay.push_back(!has_delays ? values.delay : whole("delay", row, 1, longest, [&] {
      return fmt::format("a delay is a whole number of steps from 1 to {}", with_commas(longest));
    }));
    const double weight = has_weights ? table.columns.at("weight")[row] : values.weight;
    if (!kernels::DrawValues::is_weight(weight))
      refuse("{}: the weight {} is too large for a float", table.place(row), weight);
    list.weights.push_back(static_cast<float>(weight));
  }
  return list;
}

}  // namespace

ConnectionList read_connection_file(NodeBuilder& builder, const Wiring& sizes, std::optional<int> neurons,
                                    std::set<std::string>& used) {
  const Properties& properties = builder.properties();
  for (const char* key : {"probability", "in_degree", "count", "one_to_one", "projections", "from", "to", "autapses"}) {
    if (properties.was_given(key))
      builder.refuse_property(key, fmt::format("'{}' is for drawn connections, and these come from 'file'", key));
  }
  const Projection defaults = default_values(builder, used);
  const std::filesystem::path path = builder.data_file("file");
  try {
    const NumberColumns table =
        read_number_columns(path, {"pre", "post"}, {"weight", "delay"}, nodes::table_options_in(properties));
    if (table.rows() == 0) refuse("it has no rows");
    for (const char* key : {"weight", "delay"}) {
      if (table.columns.contains(key) && properties.was_given(key))
        refuse("it has a column '{0}', and the node a key '{0}'; remove one", key);
    }
    for (const std::string& warning : table.warnings) builder.warn_property("file", warning);
    return checked_list(table, defaults, sizes, neurons);
  } catch (const InputError& error) {
    builder.refuse_property("file", fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace ganglion::spiking
