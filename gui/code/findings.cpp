#include "gui/code/findings.hpp"

#include <algorithm>

#include "editing/node_text.hpp"
#include "formats/formula.hpp"
#include "nodes/equations/vocabulary.hpp"

namespace ganglion::gui {
namespace {

void add_assigned_names(const Node& node, const NodeNames& before, NodeNames& names) {
  try {
    for (const Property& property : node.base_type()->properties) {
      if (property.type != PropertyType::code || !node.properties.has(property.name)) continue;
      for (const Assignment& each : parse_assignments(node.properties.text(property.name)))
        names.insert({each.target, {NameKind::assigned, node.address + "." + each.target}});
    }
  } catch (const FormulaError&) {
    for (const auto& [word, name] : before) {
      if (name.kind == NameKind::assigned) names.insert({word, name});
    }
  }
}

NodeNames names_in(const Graph& graph, const Node& node, const NodeNames& before) {
  NodeNames names;
  for (const auto& [key, kind] :
       {std::pair{"constants", NameKind::constant}, {"weights", NameKind::weight}, {"state", NameKind::state}}) {
    if (!node.properties.has(key)) continue;
    const Node& owner =
        kind == NameKind::weight ? graph.nodes[weights_owner(graph, graph.by_address.at(node.address))] : node;
    for (const yaml::Entry& entry : node.properties.written(key).entries)
      names[entry.key] = {kind, kind == NameKind::constant ? "" : owner.address + "." + entry.key};
  }
  add_assigned_names(node, before, names);
  for (std::size_t port = 0; port < node.inputs.size(); ++port) {
    const std::optional<Wire>& wire = node.inputs[port];
    // If the code assigns to an input, the name shows the result.
    NodeName& name = names[node.input_names.empty() ? node.type->ports[port].name : node.input_names[port]];
    if (name.block.empty() && wire) name.block = graph.nodes[wire->source].address + "." + wire->block;
    name.kind = NameKind::input;
  }
  return names;
}

// Those of other nodes count if the text brings them about.
std::vector<TextProblem> problems_in(const editing::Revision& tried, const editing::Revision& applied,
                                     const std::string& node, editing::TextPlace place, int lines) {
  std::vector<TextProblem> problems;
  for (const Diagnostic& problem : tried.problems) {
    const auto is_known = [&](const Diagnostic& old) { return old.node == problem.node && old.cause == problem.cause; };
    const auto [column, cause] = equations::split_column(problem.cause);
    const int line = problem.line - place.first_line + 1;
    if (problem.node != node) {
      if (std::ranges::none_of(applied.problems, is_known))
        problems.push_back({problem.severity, problem.node.empty() ? cause : problem.node + ": " + cause});
    } else if (place.first_line > 0 && line >= 1 && line <= lines) {
      problems.push_back({problem.severity, cause, line, std::max(column - place.indent, 0)});
    } else {
      problems.push_back({problem.severity, cause});
    }
  }
  std::ranges::stable_sort(problems, std::greater(), &TextProblem::severity);
  return problems;
}

std::vector<std::string> unfit_weights(const Model& applied, const Model& tried) {
  std::vector<std::string> unfit;
  for (const Block& block : applied.blocks) {
    const Block* next = tried.find_block(block.address);
    if (block.role == Role::weight && (next == nullptr || next->role != Role::weight || next->shape != block.shape))
      unfit.push_back(block.address);
  }
  return unfit;
}

}  // namespace

Findings check_text(const editing::Revision& revision, const std::string& node, const std::string& text,
                    const NodeNames& before) {
  const auto lines = static_cast<int>(std::ranges::count(text, '\n')) + 1;
  const editing::NodeText applied = editing::text_of_node(revision, node);
  editing::TextPlace place = applied.place;
  // A revision may share its problems with an earlier one, in which they stood on other lines.
  std::shared_ptr<const editing::Revision> made;
  if (applied.is_own && (text != applied.text || !revision.problems.empty())) {
    try {
      editing::Draft draft(revision.project, *revision.registry);
      place = editing::set_node_text(draft, node, text);
      made = editing::make_revision(draft.project(), *revision.registry);
    } catch (const LineError& error) {
      return {before, {{Severity::error, error.what(), std::min(error.line(), lines)}}};
    } catch (const InputError& error) {
      return {before, {{Severity::error, error.what()}}};
    }
  }
  const editing::Revision& tried = made ? *made : revision;
  const Node* found = tried.find_node(node);
  if (found == nullptr || found->type == nullptr)
    return {before,
            {{Severity::error, "the project no longer has this node; Undo brings it back, and Revert drops the text"}}};
  Findings findings{names_in(tried.graph(), *found, before), problems_in(tried, revision, node, place, lines)};
  for (auto& [word, name] : findings.names) {
    const Block* block = tried.model->find_block(name.block);
    if (block == nullptr) block = revision.model->find_block(name.block);
    if (block != nullptr) name.shape = block->shape;
  }
  if (!tried.has_errors()) findings.unfit_weights = unfit_weights(*revision.model, *tried.model);
  return findings;
}

}  // namespace ganglion::gui
