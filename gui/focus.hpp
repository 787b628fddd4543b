// Which group is on show and which of its nodes are selected. Both follow the document's edits.
#pragma once

#include <QObject>
#include <string>
#include <vector>

#include "gui/document.hpp"

namespace ganglion::gui {

class Focus : public QObject {
  Q_OBJECT

 public:
  // Make it before anything else that listens to the document, so that they all find it up to date.
  explicit Focus(Document& document);

  const std::string& level() const { return level_; }
  const std::vector<std::string>& selection() const { return selection_; }
  bool is_selected(const std::string& node) const;
  // The one selected node, or without a selection the group on show.
  std::string subject() const;

  void enter(const std::string& group);
  void leave();
  void select(std::vector<std::string> nodes);
  // Goes to the node's group, selects it and brings it into view.
  void reveal(const std::string& address);
  // Goes into a group, or asks for a node's equations. False for any other node.
  bool open(const std::string& node);
  bool can_open(const std::string& node) const;

 Q_SIGNALS:
  void level_changed();
  void selection_changed();
  void revealed(const std::string& node);
  void code_asked(const std::string& node);

 private:
  std::string nearest_group(std::string address) const;
  void follow(const editing::Moves& moves);

  Document& document_;
  std::string level_;
  std::vector<std::string> selection_;
};

}  // namespace ganglion::gui
