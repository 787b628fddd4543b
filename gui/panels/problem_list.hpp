// The project's problems, each followed by the edits that would mend it.
#pragma once

#include "editing/fixes.hpp"
#include "gui/panels/message_list.hpp"

namespace ganglion::gui {

// Its object's name is "fix".
QWidget* fix_button(Document& document, const editing::Fix& fix);

class ProblemList : public MessageList {
 public:
  ProblemList(Document& document, Focus& focus) : MessageList(focus, "No problems"), document_(document) {}

  void refresh();
  std::size_t problem_count() const { return problem_count_; }

 private:
  void add_fixes(const std::string& node);

  Document& document_;
  std::size_t problem_count_ = 0;
};

}  // namespace ganglion::gui
