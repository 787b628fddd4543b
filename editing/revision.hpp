// One state of a project, with all that follows from it. It never changes, so threads may share it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/model/model.hpp"

namespace ganglion::editing {

struct Revision {
  Project project;
  const Registry* registry = nullptr;
  yaml::Value whole;                   // its tree, with the nodes of groups' files
  std::shared_ptr<const Model> model;  // as much as could be built
  std::vector<Diagnostic> problems;
  std::string structure;  // the same for revisions that differ only in live properties and the editor's section

  const Graph& graph() const { return model->graph; }
  const Node* find_node(const std::string& address) const;
  bool has_errors() const;
};

// Shares the model of `before` if only the editor's section differs. A project that `runs_elsewhere` may have its
// weights only there.
std::shared_ptr<const Revision> make_revision(Project project, const Registry& registry,
                                              const Revision* before = nullptr, bool runs_elsewhere = false);

// Whether they are the same apart from their `editor` sections.
bool differ_only_in_layout(const Project& first, const Project& second);

// The comment after a node that is written in braces, without its '#'.
std::string remark_on(const Revision& revision, const std::string& node);

// The comment that the project starts with, without the '#' of each line. Its commands are the indented lines.
std::string heading_comment(const Revision& revision, bool with_commands = true);

// What a tree holds for a node, or null. The empty address is the tree itself.
const yaml::Value* find_description(const yaml::Value& tree, const std::string& address);

}  // namespace ganglion::editing
