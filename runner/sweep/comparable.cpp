#include "runner/sweep/comparable.hpp"

#include <map>

#include "engine/model/upstream.hpp"
#include "runner/loading.hpp"

namespace ganglion::runner {
namespace {

// The properties that decide what a Loss's block measures, by their addresses.
std::map<std::string, std::string> definition_of_loss(const Graph& graph, const std::string& address, bool is_plain) {
  std::map<std::string, std::string> settings;
  const auto found = graph.by_address.find(address);
  if (found == graph.by_address.end()) return settings;
  const Node& loss = graph.nodes[found->second];
  if (!loss.valid || loss.type->name != "Loss" || !loss.inputs[1]) return settings;
  const auto note = [&](const Node& node, const std::string& property) {
    std::string& text = settings[node.address + "." + property];
    if (!node.properties.has(property)) return;
    text = property == "class_weights" ? yaml::to_flow_text(node.properties.written(property))
                                       : node.properties.exact_text(property);
  };
  for (const char* property : {"kind", "threshold"}) note(loss, property);
  for (const char* property : {"class_weights", "label_smoothing"}) {
    if (!is_plain) note(loss, property);
  }
  std::vector<Wire> wires{*loss.inputs[1]};
  for (const NodeId id : upstream_of(graph, {loss.inputs[1]->source})) {
    for (const std::optional<Wire>& wire : graph.nodes[id].inputs) {
      if (wire) wires.push_back(*wire);
    }
  }
  for (const Wire& wire : wires) {
    const Node& source = graph.nodes[wire.source];
    if (!source.valid || source.type->name != "Dataset") continue;
    if (wire.block == "targets") note(source, "standardize_targets");
    if (wire.block == "features") note(source, "standardize");
  }
  return settings;
}

}  // namespace

void require_comparable_metric(const SweepTerms& terms) {
  const bool is_plain = terms.metric.ends_with(".plain_value");
  if (!is_plain && !terms.metric.ends_with(".value")) return;
  const std::string loss = terms.metric.substr(0, terms.metric.find('.'));
  std::map<std::string, std::string> first;
  for (std::size_t member = 0; member < terms.design.members(); member += terms.design.repeats) {
    std::map<std::string, std::string> own;
    try {
      Diagnostics ignored("");
      const Project project = open_project(terms.design.project_of(member, terms.project));
      own = definition_of_loss(read_graph(project, registry(), ignored), loss, is_plain);
    } catch (const InputError&) {
      continue;  // the member tells its own error later
    }
    for (const auto& [address, value] : own) {
      if (first.emplace(address, value).first->second == value) continue;
      refuse(
          "the members differ in '{0}', so their losses are in different units and cannot be ranked; rank by a score "
          "instead, as with --metric {1}.rmse for numbers or --metric {1}.accuracy for classes",
          address, loss);
    }
  }
}

}  // namespace ganglion::runner
