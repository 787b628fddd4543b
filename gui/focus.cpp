#include "gui/focus.hpp"

#include <algorithm>
#include <utility>

#include "editing/equation_nodes.hpp"
#include "editing/stack_edits.hpp"
#include "engine/project/stacks.hpp"

namespace ganglion::gui {

Focus::Focus(Document& document) : document_(document) {
  connect(&document, &Document::changed, this, &Focus::follow);
  connect(&document, &Document::replaced, this, [this] {
    level_ = nearest_group(document_.section().view);
    selection_.clear();
  });
}

std::string Focus::subject() const {
  if (!selection_.empty()) return selection_.front();
  return editing::is_copy(document_.revision()->graph(), level_) ? split_address(level_).first : level_;
}

bool Focus::is_selected(const std::string& node) const {
  return std::ranges::find(selection_, node) != selection_.end();
}

void Focus::enter(const std::string& group) {
  const std::string level = nearest_group(group);
  if (level == level_) return;
  level_ = level;
  selection_.clear();
  Q_EMIT level_changed();
  Q_EMIT selection_changed();
}

void Focus::leave() {
  if (level_.empty()) return;
  const bool is_body = editing::is_copy(document_.revision()->graph(), level_);
  const std::string group = is_body ? split_address(level_).first : level_;
  enter(split_address(group).first);
  select({group});
}

void Focus::select(std::vector<std::string> nodes) {
  std::erase_if(nodes, [&](const std::string& node) {
    return node.empty() || document_.revision()->find_node(node) == nullptr || split_address(node).first != level_;
  });
  if (nodes == selection_) return;
  selection_ = std::move(nodes);
  Q_EMIT selection_changed();
}

void Focus::reveal(const std::string& address) {
  const Graph& graph = document_.revision()->graph();
  const std::string node =
      in_first_copy(graph, editing::is_copy(graph, address) ? split_address(address).first : address);
  enter(split_address(node).first);
  select({node});
  Q_EMIT revealed(node);
}

bool Focus::can_open(const std::string& node) const {
  const Node* found = document_.revision()->find_node(node);
  return found != nullptr && found->type != nullptr &&
         (!found->is(Nesting::leaf) || editing::has_equations(found->type));
}

bool Focus::open(const std::string& node) {
  if (!can_open(node)) return false;
  const bool is_group = !document_.revision()->find_node(node)->is(Nesting::leaf);
  enter(node);
  if (is_group) return true;
  select({node});
  Q_EMIT code_asked(node);
  return true;
}

std::string Focus::nearest_group(std::string address) const {
  for (; !address.empty(); address = split_address(address).first) {
    const Node* node = document_.revision()->find_node(address);
    if (node != nullptr && node->type != nullptr && !node->is(Nesting::leaf)) break;
  }
  return editing::level_of(document_.revision()->graph(), address);
}

void Focus::follow(const editing::Moves& moves) {
  const std::string wanted = editing::moved(level_, moves);
  level_ = nearest_group(wanted);
  for (std::string& node : selection_) node = editing::moved(node, moves);
  std::erase_if(selection_, [&](const std::string& node) {
    return document_.revision()->find_node(node) == nullptr || split_address(node).first != level_;
  });
  if (level_ != wanted) Q_EMIT level_changed();
}

}  // namespace ganglion::gui
