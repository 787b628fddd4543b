#include "gui/code/code_pane.hpp"

#include "editing/equation_nodes.hpp"
#include "gui/code/node_page.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {

CodePane::CodePane(Document& document) : document_(document) {
  setObjectName("code pane");
  connect(&document, &Document::changed, this, &CodePane::follow_document);
  connect(&document, &Document::typing_needed, this, &CodePane::apply_all);
  connect(&document, &Document::replaced, this, [this] {
    for (NodePage* page : pages()) close_page(page);
    show_typing();
  });
}

std::vector<NodePage*> CodePane::pages() const {
  std::vector<NodePage*> all(count());
  for (int index = 0; index < count(); ++index) all[index] = static_cast<NodePage*>(widget(index));
  return all;
}

void CodePane::show_node(const std::string& node) {
  const std::vector<NodePage*> open = pages();
  const auto found = std::ranges::find(open, node, &NodePage::node);
  NodePage* page = found != open.end() ? *found : new NodePage(document_, node);
  if (found == open.end()) {
    addTab(page, "");
    connect(page, &NodePage::typed, this, &CodePane::show_typing);
  }
  setCurrentWidget(page);
  for (NodePage* other : open) {
    if (other != page && !other->has_typing()) close_page(other);
  }
  show_typing();
}

void CodePane::close_page(NodePage* page) {
  removeTab(indexOf(page));
  discard(page);
  if (count() == 0) Q_EMIT emptied();
}

void CodePane::follow_document(const editing::Moves& moves) {
  for (NodePage* page : pages()) {
    page->follow_document(moves);
    const Node* node = document_.revision()->find_node(page->node());
    if (!page->has_typing() && (node == nullptr || !editing::has_equations(node->type))) close_page(page);
  }
}

void CodePane::apply_all() {
  for (NodePage* page : pages()) {
    page->apply();
    if (!page->has_typing()) continue;
    setCurrentWidget(page);
    Q_EMIT attention_asked();
  }
}

void CodePane::show_typing() {
  for (NodePage* page : pages())
    setTabText(indexOf(page), as_menu_text(qt(page->node())) + (page->has_typing() ? "*" : ""));
  document_.set_has_typing(std::ranges::any_of(pages(), &NodePage::has_typing));
}

}  // namespace ganglion::gui
