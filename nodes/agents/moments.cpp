#include "nodes/agents/moments.hpp"

#include "kernels/agents/moments.hpp"

namespace ganglion::nodes {
namespace {

constexpr int rows_of_a_part = 512;  // two for each thread of a team, and few enough parts for one team to join

}  // namespace

void Moments::execute(Commands& commands) const {
  const int width = mean.size();
  const int rows = values.size() / width;
  const int count_of_parts = parts.length(1);
  if (count_of_parts == 1)
    return commands.launch(kernels::MeasureParts{values, ignore, {}, rows, width, 1, count, mean, variance}, width,
                           rows);
  commands.launch(kernels::MeasureParts{values, ignore, parts, rows, width, count_of_parts}, width * count_of_parts,
                  std::min(rows, rows_of_a_part));
  commands.launch(kernels::JoinParts{parts, count, mean, variance}, width, count_of_parts);
}

Moments add_moments(NodeBuilder& builder, const std::string& name, Role role, const BlockRef& values, int columns,
                    const BlockRef& ignore) {
  const std::int64_t parts = (values.size() / columns + rows_of_a_part - 1) / rows_of_a_part;
  return {.values = values,
          .ignore = ignore,
          .parts = builder.add_block(name + "_parts", Role::scratch, {columns, parts, 3}),
          .count = builder.add_block(name + "_count", Role::scratch, {columns}),
          .mean = builder.add_block(name, role, {columns}),
          .variance = builder.add_block(name + "_variance", Role::scratch, {columns})};
}

}  // namespace ganglion::nodes
