// A project in the middle of an edit. An edit that cannot be made throws an InputError, and its draft is dropped.
#pragma once

#include <string>
#include <vector>

#include "editing/moves.hpp"
#include "engine/project/graph.hpp"

namespace ganglion::editing {

class Draft {
 public:
  Draft(Project project, const Registry& registry) : project_(std::move(project)), registry_(registry) {}

  const Registry& registry() const { return registry_; }
  const Project& project() const { return project_; }

  // To change. For a node of a group's file it is what the project lays over that node, and for one in a Stack's copy
  // it is the body's.
  yaml::Value& written(const std::string& address) { return project_.node_at(as_written(address)); }
  std::string as_written(const std::string& address);
  yaml::Value& editor_section() { return written("").map_at("editor", false); }

  // These show the project as it was at the last `settle`.
  const Graph& graph();
  NodeId id_of(const std::string& address);
  const Node& node(const std::string& address) { return graph().nodes[id_of(address)]; }
  const yaml::Value& description(const std::string& address);  // with what a group's file gives

  // Whether the node stands in the project's own file, and not in that of a group around it.
  bool is_own(const std::string& node);
  void require_own(const std::string& address);

  // With its comments, to be put elsewhere. The draft must be settled.
  yaml::Entry entry_of(const std::string& address);

  // Writes the changes into the text, starting from `source` if that is given, and reads it again.
  void settle();
  void settle(const std::string& source);

  const Moves& moves() const { return moves_; }
  void set_moves(Moves moves) { moves_ = std::move(moves); }

  // Any other edit keeps every comment, also if it writes anew the lines that they stood on.
  void let_comments_go() { may_drop_comments_ = true; }
  std::string text_after(const std::string& before) const;

 private:
  void require_in_body(const std::string& address);

  Project project_;
  const Registry& registry_;
  std::optional<Graph> graph_;
  yaml::Value whole_;
  Moves moves_;
  bool may_drop_comments_ = false;
};

// Sets a key so that `type` stays first, and `inputs`, `nodes` and `editor` last.
void set_in_order(yaml::Value& description, const std::string& key, yaml::Value value);

}  // namespace ganglion::editing
