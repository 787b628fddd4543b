#include "editing/revision.hpp"

#include <algorithm>
#include <new>

#include "base/text.hpp"
#include "engine/model/structure.hpp"
#include "engine/project/data_paths.hpp"
#include "engine/project/expansion.hpp"
#include "engine/project/stacks.hpp"
#include "engine/runtime/checkpoints/checkpoint.hpp"

namespace ganglion::editing {
namespace {

yaml::Value without_editor(yaml::Value tree) {
  tree.erase("editor");
  return tree;
}

// A type is the same object for as long as its file is the same.
bool has_these_types(const Revision& revision, const Expansion& expansion) {
  return std::ranges::all_of(expansion.uses, [&](const auto& use) {
    const Node* node = revision.find_node(use.first);
    return node != nullptr && node->type == use.second.type.get();
  });
}

bool has_weights_here(const Graph& graph) {
  const Properties& properties = graph.nodes[root_node].properties;
  try {
    return properties.has("weights") && !find_data_file(graph, properties, "weights").empty();
  } catch (const InputError&) {
    return false;
  }
}

// Whatever goes wrong, the graph can still be shown and mended.
Model checked_model(const Project& project, const Registry& registry, bool may_lack_weights, Diagnostics& diagnostics) {
  try {
    Model model = build_model(project, registry, diagnostics);
    if (!diagnostics.has_errors() && (!may_lack_weights || has_weights_here(model.graph)))
      project_weights(project, model);
    return model;
  } catch (const std::bad_alloc&) {
    diagnostics.error(0, "", "there is not enough memory for this project");
  } catch (const std::exception& error) {
    diagnostics.error(0, "", error.what());
  }
  Diagnostics repeated(project.path().string());
  Model model{.graph = read_graph(project, registry, repeated)};
  model.nodes.resize(model.graph.nodes.size());
  return model;
}

}  // namespace

const Node* Revision::find_node(const std::string& address) const {
  const auto found = graph().by_address.find(address);
  return found == graph().by_address.end() ? nullptr : &graph().nodes[found->second];
}

bool Revision::has_errors() const { return std::ranges::count(problems, Severity::error, &Diagnostic::severity) > 0; }

std::shared_ptr<const Revision> make_revision(Project project, const Registry& registry, const Revision* before,
                                              bool runs_elsewhere) {
  auto revision = std::make_shared<Revision>();
  Diagnostics repeated(project.path().string());
  const Expansion expansion = expand_project(project, registry, repeated);
  revision->whole = without_editor(expansion.tree);
  // The order of keys counts, since a constant may use those before it.
  if (before != nullptr && before->project.path() == project.path() && !repeated.has_errors() &&
      has_these_types(*before, expansion) && yaml::to_flow_text(revision->whole) == yaml::to_flow_text(before->whole)) {
    revision->model = before->model;
    revision->problems = before->problems;
    revision->structure = before->structure;
  } else {
    Diagnostics diagnostics(project.path().string());
    revision->model = std::make_shared<const Model>(checked_model(project, registry, runs_elsewhere, diagnostics));
    revision->problems = diagnostics.all();
    revision->structure =
        project.path().parent_path().string() + structure_of(expansion.plain(), registry, *revision->model);
  }
  revision->project = std::move(project);
  revision->registry = &registry;
  return revision;
}

bool differ_only_in_layout(const Project& first, const Project& second) {
  return yaml::same_content(without_editor(first.tree()), without_editor(second.tree()));
}

std::string remark_on(const Revision& revision, const std::string& node) {
  const yaml::Value* own = find_description(revision.project.tree(), written_address(revision.graph(), node));
  const std::string& source = revision.project.source();
  if (own == nullptr || !own->flow || own->borrowed || node.empty()) return "";
  const std::size_t mark = source.find_first_not_of(" \t", own->span.end);
  if (mark == std::string::npos || source[mark] != '#') return "";
  const std::size_t begin = std::min(source.find_first_not_of("# ", mark), source.size());
  return source.substr(begin, source.find_first_of("\r\n", mark) - begin);
}

std::string heading_comment(const Revision& revision, bool with_commands) {
  constexpr std::size_t shortest_wrapped_line = 70;
  std::string text;
  bool was_wrapped = false;
  for (std::string_view rest = revision.project.source(); rest.starts_with('#');) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    const std::string_view words = trimmed(line.substr(1));
    // The panel wraps prose at its own width. Commands, which are indented, and the items of a list keep their lines.
    const bool is_prose = !words.empty() && !line.starts_with("#  ") && !words.starts_with("- ");
    if (with_commands || !line.starts_with("#  "))
      text.append(text.empty() ? "" : is_prose && (was_wrapped || !with_commands) ? " " : "\n").append(words);
    was_wrapped = is_prose && line.size() >= shortest_wrapped_line;
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return text;
}

const yaml::Value* find_description(const yaml::Value& tree, const std::string& address) {
  if (address.empty()) return &tree;
  const auto [group, name] = split_address(address);
  const yaml::Value* around = find_description(tree, group);
  const yaml::Value* nodes = around != nullptr ? around->find("nodes") : nullptr;
  return nodes != nullptr ? nodes->find(name) : nullptr;
}

}  // namespace ganglion::editing
