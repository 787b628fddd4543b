// The text of one node. Typing only checks it, and the project changes when it is applied. So a text that is valid by
// chance, such as `n: 1` on the way to `n: 128`, never reaches the run.
#pragma once

#include <QLabel>
#include <QPushButton>
#include <QTimer>

#include "gui/code/code_editor.hpp"
#include "gui/code/highlighter.hpp"
#include "gui/document.hpp"

namespace ganglion::gui {

class NodePage : public QWidget {
  Q_OBJECT

 public:
  NodePage(Document& document, std::string node);

  const std::string& node() const { return node_; }
  // Whether its text is not yet the project's.
  bool has_typing() const;
  void apply();
  void follow_document(const editing::Moves& moves);

 Q_SIGNALS:
  void typed();

 protected:
  void changeEvent(QEvent* event) override;
  void showEvent(QShowEvent* event) override;

 private:
  void add_footer();
  const TypeFile* type_file() const;
  QString remark() const;
  void show_typing();
  void check();
  void show_findings();
  QWidget* note_for(const std::vector<std::string>& words);
  QStringList known_words(bool at_margin) const;
  QString explanation_at(const QTextCursor& place) const;

  Document& document_;
  std::string node_;
  std::string applied_;  // the node's text in the project
  bool is_applying_ = false;
  Findings findings_;
  QTimer pause_in_typing_;
  CodeEditor* editor_ = new CodeEditor;
  Highlighter* highlighter_;
  QLabel* status_;
  QPushButton* apply_ = new QPushButton("Apply");
  QPushButton* make_local_ = new QPushButton("Make it local");
  QPushButton* revert_ = new QPushButton("Revert");
};

}  // namespace ganglion::gui
