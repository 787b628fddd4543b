// A node as text: the lines of its description in the project, without their indentation.
#pragma once

#include <string>

#include "editing/draft.hpp"
#include "editing/revision.hpp"

namespace ganglion::editing {

// Where a node's text stands in the project, so that a problem's line and column can be found in it.
struct TextPlace {
  int first_line = 0;  // from 1; 0 if the project does not hold these very lines
  int indent = 0;
};

struct NodeText {
  std::string text;
  TextPlace place;
  bool is_own = false;  // it stands in the project's own file, so it can be set
};

// A node that is written in braces, or with another's aliases, is spelled out with a line for each key. A node of a
// type from a file has the text of that file.
NodeText text_of_node(const Revision& revision, const std::string& node);

// Puts the text into the project as it is, with its comments. Throws a LineError, with a line of the text, unless it
// is a YAML map that keeps the node's type.
TextPlace set_node_text(Draft& draft, const std::string& node, const std::string& text);

// The same for any type. The node's comments stay, near where they stood.
TextPlace replace_node_text(Draft& draft, const std::string& node, const std::string& text);

// `typed`, with each key that it left as in `base` changed to what `changed` has. So a new wire reaches a text that is
// being edited.
std::string merged_by_key(const std::string& base, const std::string& typed, const std::string& changed);

}  // namespace ganglion::editing
