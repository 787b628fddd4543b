#pragma once

#include <QLabel>

#include "gui/document.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {

// Builds its rows anew whenever their description changes.
class FollowingList : public QWidget {
 public:
  FollowingList(Document& document, std::string node, QString heading)
      : document_(document),
        node_(std::move(node)),
        heading_(std::move(heading)),
        rows_(lay_out_panel(*this, QBoxLayout::TopToBottom, {}, 3)) {
    connect(&document, &Document::changed, this, &FollowingList::follow_document);
  }

  void follow_document() {
    if (const Node* node = document_.revision()->find_node(node_)) follow(*node);
  }

 protected:
  virtual void follow(const Node& node) = 0;

  bool start_over(const std::string& description) {
    if (std::exchange(description_, description) == description) return false;
    clear_layout(*rows_);
    if (!description.empty() && !heading_.isEmpty()) rows_->addWidget(plain_label(heading_, "heading"));
    return true;
  }
  void add_row(QWidget* row) { rows_->addWidget(row); }
  Document& document() const { return document_; }

 private:
  Document& document_;
  std::string node_;
  QString heading_;
  QBoxLayout* rows_;
  std::string description_;
};

inline QWidget* filled(FollowingList* list) {
  list->follow_document();
  return list;
}

}  // namespace ganglion::gui
