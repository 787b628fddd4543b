// What a node's text would mean in its project: its names, its problems, and the weights that it would not keep.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "editing/revision.hpp"

namespace ganglion::gui {

enum class NameKind { input, constant, weight, state, assigned };

struct NodeName {
  NameKind kind;
  std::string block;  // that holds its values; a constant has none
  Shape shape;        // empty if it is not known
};

using NodeNames = std::map<std::string, NodeName>;

struct TextProblem {
  Severity severity;
  std::string cause;
  int line = 0;    // of the text, from 1; 0 if it has none
  int column = 0;  // in characters, likewise
};

struct Findings {
  NodeNames names;
  std::vector<TextProblem> problems;  // errors first
  std::vector<std::string> unfit_weights;
};

// It changes nothing. Where the text is too wrong to tell its names, those of `before` stay.
Findings check_text(const editing::Revision& revision, const std::string& node, const std::string& text,
                    const NodeNames& before);

}  // namespace ganglion::gui
