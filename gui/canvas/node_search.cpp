#include "gui/canvas/node_search.hpp"

#include "editing/stack_edits.hpp"
#include "engine/project/stacks.hpp"
#include "gui/canvas/picker.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {

void search_nodes(QWidget& view, const editing::Revision& revision, Focus& focus) {
  const Graph& graph = revision.graph();
  std::vector<Choice> choices;
  for (NodeId id = 1; id < std::ssize(graph.nodes); ++id) {
    const Node& node = graph.nodes[id];
    if (is_in_later_copy(graph, id) || editing::is_copy(graph, node.address)) continue;
    choices.push_back({qt(written_address(graph, node.address)), node.type != nullptr ? qt(node.type->name) : "?",
                       qt(editing::summary_of(revision, node)),
                       theme().category(node.type != nullptr ? node.type->category : ""),
                       [&focus, &view, address = node.address] {
                         focus.reveal(address);
                         view.setFocus();
                       }});
  }
  show_picker(&view, view.mapToGlobal(QPoint(view.width() / 2 - 170, 8)), "Find a node by its name or type",
              std::move(choices));
}

}  // namespace ganglion::gui
