// Edits that mend a project's problems. They follow from the project itself, and never from the text of an error.
#pragma once

#include <functional>

#include "editing/draft.hpp"
#include "editing/revision.hpp"

namespace ganglion::editing {

struct Fix {
  std::string title;  // such as "Set the units of 'out' to 3"
  std::function<void(Draft&)> change;
};

// Of a node that has a problem, or with the empty address of the project's own keys.
std::vector<Fix> spelling_fixes(const Revision& revision, const std::string& address);

// Of a loss that has a problem.
std::vector<Fix> learning_fixes(const Revision& revision, const std::string& address);

Fix setting_fix(std::string title, const std::string& address, const std::string& text);
std::string replacement_title(const std::string& wrong, const std::string& right);

}  // namespace ganglion::editing
