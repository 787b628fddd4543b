#include "nodes/data/dataset/missing.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace ganglion::nodes {
namespace {

void mark_incomplete_rows(const Samples& samples, std::vector<bool>& marks) {
  const std::size_t width = samples.size() / samples.rows();
  for (std::size_t index = samples.find_missing().value_or(samples.size()); index < samples.size(); ++index) {
    if (std::isnan(samples.values.at(index))) marks[index / width] = true;
  }
}

std::string drop_incomplete_rows(SampleSet& set) {
  std::vector<bool> marks(set.features->rows());
  mark_incomplete_rows(*set.features, marks);
  if (set.targets) mark_incomplete_rows(*set.targets, marks);
  if (std::ranges::find(marks, true) == marks.end()) return "";
  for (std::int64_t row = 0; row < std::ssize(marks); ++row) {
    if (marks[row]) set.dropped_rows.push_back(row);
  }
  if (set.dropped_rows.size() == marks.size()) refuse("every row lacks a value");
  if (set.features->values.is_mapped || (set.targets && set.targets->values.is_mapped)) {
    refuse("row {} lacks a value, and a file that is read as the run goes cannot drop it; take it out of the file",
           set.dropped_rows[0] + 1);
  }
  set.features = set.features->select(marks, false);
  if (set.targets) set.targets = set.targets->select(marks, false);
  if (set.lengths) set.lengths = set.lengths->select(marks, false);
  return fmt::format("{} of its {} rows lack a value, and are left out", set.dropped_rows.size(), marks.size());
}

}  // namespace

bool serves_as_targets(const NodeBuilder& builder) {
  bool is_a_target = false;
  for (const Node& node : builder.graph().nodes) {
    for (std::size_t port = 0; port < node.inputs.size(); ++port) {
      const std::optional<Wire>& wire = node.inputs[port];
      if (!wire || wire->source != builder.id() || wire->block != "features" || node.is(Nesting::group)) continue;
      if (node.type == nullptr || node.type->port_kind(port) != PortKind::target) return false;
      is_a_target = true;
    }
  }
  return is_a_target;
}

Missing missing_policy(const NodeBuilder& builder) {
  const auto policy = builder.properties().choice<Missing>("missing");
  return policy != Missing::drop && serves_as_targets(builder) ? Missing::keep : policy;
}

std::string refuse_or_drop_missing(const NodeBuilder& builder, SampleSet& set, const DataRecipe& recipe) {
  const Missing policy = missing_policy(builder);
  const Samples& features = *set.features;
  const bool is_mapped = features.values.is_mapped;
  const bool may_drop = builder.query() == nullptr && !builder.properties().has("window");
  if (policy == Missing::drop && may_drop) return drop_incomplete_rows(set);
  // A mapped file is too slow to search unasked. A NaN in it stops the run when its row comes.
  if (policy == Missing::keep || policy == (is_mapped ? Missing::refuse : Missing::mean)) return "";
  const std::optional<std::size_t> index = features.find_missing();
  if (!index) return "";
  const std::size_t width = features.size() / features.rows();
  const std::string name = recipe.columns.size() == width ? recipe.columns[*index % width].name : "";
  refuse("row {}, column {}: the value is missing (NaN); fill it in, {}", *index / width + 1,
         name.empty() ? std::to_string(*index % width + 1) : quoted_start(name),
         is_mapped  ? "since a file that is read as the run goes cannot be changed"
         : may_drop ? "or set 'missing' to drop or mean"
                    : "or set 'missing' to mean, since no row can be dropped here");
}

}  // namespace ganglion::nodes
