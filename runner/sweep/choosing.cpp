#include "runner/sweep/choosing.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/model/upstream.hpp"
#include "engine/runtime/task_metrics.hpp"
#include "engine/runtime/validation_rows.hpp"
#include "runner/loading.hpp"
#include "runner/output/messages.hpp"

namespace ganglion::runner {
namespace {

// Members differ in settings such as a rate, so one that can be built stands for all. Each tells its own errors later.
std::optional<Model> first_sound_model(const SweepTerms& terms) {
  for (std::size_t member = 0; member < terms.design.members(); member += terms.design.repeats) {
    try {
      Diagnostics diagnostics("");
      Model model = build_model(open_project(terms.design.project_of(member, terms.project)), registry(), diagnostics);
      if (!diagnostics.has_errors()) return model;
    } catch (const InputError&) {
      continue;
    }
  }
  return std::nullopt;
}

// Those that the metric's rows come from, if an evaluation measures it and they can have validation rows.
std::vector<NodeId> sources_of_metric(const Model& model, const std::string& metric) {
  const auto node = model.graph.by_address.find(metric.substr(0, metric.find('.')));
  if (node == model.graph.by_address.end()) return {};
  const std::vector<Metric>& measured = model.nodes[node->second].measures.metrics;
  const auto is_it = [&](const Metric& each) { return model.blocks[each.result.id()].address == metric; };
  if (model.find_block(metric) != nullptr ? std::ranges::none_of(measured, is_it) : measured.empty()) return {};
  std::vector<NodeId> sources;
  for (const NodeId id : row_origins(model, node->second)) {
    if (find_named(model.graph.nodes[id].type->properties, "validation") != nullptr && model.nodes[id].source->rows > 1)
      sources.push_back(id);
  }
  return sources;
}

bool take_validation_share(const Model& model, const std::vector<NodeId>& sources, SweepTerms& terms) {
  constexpr std::int64_t fewest_rows = 50;  // below which a tenth would rank by chance
  for (const NodeId id : sources) {
    if (model.nodes[id].source->rows >= fewest_rows) continue;
    tell("'{}' has too few rows to spare some for validation, so the sweep ranks by the training rows.\n",
         printable(model.graph.nodes[id].address));
    return false;
  }
  for (const NodeId id : sources) {
    const std::string setting = model.graph.nodes[id].address + ".validation=0.1";
    terms.project.settings.push_back(setting);
    tell(
        "The project has no validation rows to rank by, so the sweep takes some from the training rows, as with --set "
        "{}\n",
        printable(setting));
  }
  return true;
}

}  // namespace

void choose_ranking_rows(SweepTerms& terms) {
  const std::optional<Model> model = terms.metric.empty() ? std::nullopt : first_sound_model(terms);
  if (!model) return;
  const std::vector<NodeId> sources = sources_of_metric(*model, terms.metric);
  const bool has_share = std::ranges::any_of(sources, [&](NodeId id) { return has_validation_rows(model->nodes[id]); });
  const bool is_no_block = model->find_block(terms.metric) == nullptr && is_task_metric(terms.metric);
  const bool wants_share = terms.options.evaluate || asks_for_validation(terms.options) || is_no_block;
  terms.options.validates_at_end =
      has_share || (wants_share && !sources.empty() && take_validation_share(*model, sources, terms));
  terms.tests_only_the_winner = terms.options.evaluate && std::ranges::any_of(model->nodes, [](const BuiltNode& node) {
                                  return node.source && node.source->test_rows > 0;
                                });
  if (!is_no_block) return;
  if (!terms.options.validates_at_end)
    refuse("only validation rows can rank by '{}', and there are none", terms.metric);
  terms.curve = terms.metric.substr(0, terms.metric.find('.')) + ".value";
}

}  // namespace ganglion::runner
