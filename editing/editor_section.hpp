// The project's `editor` key. It is free-form, so whatever is not understood is passed over, and kept.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "editing/draft.hpp"

namespace ganglion::editing {

struct Point {
  double x;
  double y;
};

using Positions = std::map<std::string, Point>;

struct EditorSection {
  std::string view;   // the group, or the node with equations, that is shown first
  std::string topic;  // under which the welcome page lists a sample
  double speed_limit = 0;
  Positions positions;
  std::vector<std::string> previews;  // blocks that their nodes show
  std::vector<std::string> pinned;    // properties on the dashboard
  std::vector<yaml::Entry> observers;
};

EditorSection read_editor_section(const yaml::Value& tree);

// A scalar, or the scalars of a list.
std::vector<std::string> words_of(const yaml::Value* value);
yaml::Value list_of(const std::vector<std::string>& words);
std::vector<yaml::Entry> entries_of(const yaml::Value* value);
std::optional<Point> point_of(const yaml::Value* value);
yaml::Value pair_of(Point point);

// None of these settles the draft.
void set_positions(Draft& draft, const Positions& positions);
void set_listed(Draft& draft, const std::string& list, const std::string& address, bool is_listed);
void follow_nodes(Draft& draft, const Moves& moves, const std::vector<std::string>& removed);

// Moves the nodes that stand in `group` together, so that their top left corner is `corner`.
void shift_level(Positions& positions, const std::string& group, Point corner);

}  // namespace ganglion::editing
