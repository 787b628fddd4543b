// A tab for the node whose equations were last asked for, and one for each whose text has yet to be applied.
#pragma once

#include <QTabWidget>

#include "gui/document.hpp"

namespace ganglion::gui {

class NodePage;

class CodePane : public QTabWidget {
  Q_OBJECT

 public:
  explicit CodePane(Document& document);

  void show_node(const std::string& node);

 Q_SIGNALS:
  void emptied();
  // Of a text that was needed, and cannot be applied.
  void attention_asked();

 private:
  std::vector<NodePage*> pages() const;
  void close_page(NodePage* page);
  void follow_document(const editing::Moves& moves);
  void apply_all();
  void show_typing();

  Document& document_;
};

}  // namespace ganglion::gui
