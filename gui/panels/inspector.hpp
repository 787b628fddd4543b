// All about the selected node, or else about the group on show or the project.
#pragma once

#include <QLabel>
#include <QLineEdit>
#include <QScrollArea>

#include "gui/focus.hpp"
#include "gui/panels/property_form.hpp"

namespace ganglion::gui {

class Inspector : public QWidget {
  Q_OBJECT

 public:
  Inspector(Document& document, Focus& focus);

  void start_renaming();

 Q_SIGNALS:
  // The keys may go back to the canvas.
  void finished();

 private:
  const NodeType* subject_type() const;
  void follow_document();
  void rebuild();
  void add_name(QBoxLayout& page);
  void add_code_button(QBoxLayout& page);
  void add_properties(QBoxLayout& page);
  void show_problems();

  Document& document_;
  Focus& focus_;
  QScrollArea* area_;
  QLabel* help_;

  std::string subject_;
  const NodeType* type_ = nullptr;
  std::size_t selected_ = 0;
  std::vector<std::string> constants_;
  bool shows_all_ = false;
  QLineEdit* name_ = nullptr;
  QLabel* problems_ = nullptr;
  QBoxLayout* fixes_ = nullptr;
  PropertyForm* form_ = nullptr;
};

}  // namespace ganglion::gui
