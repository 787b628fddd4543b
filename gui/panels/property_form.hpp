// Rows of labelled properties.
#pragma once

#include <QGridLayout>
#include <vector>

#include "gui/document.hpp"
#include "gui/panels/property_field.hpp"

namespace ganglion::gui {

class PropertyForm : public QWidget {
  Q_OBJECT

 public:
  PropertyForm();

  void add(const QString& label, const Property& property, Binding binding);
  // A property of the document, with a button that pins it. Returns whether there is one at that address.
  bool add(const QString& label, Document& document, const std::string& address);
  void add_remark(const QString& text);
  void refresh();

 Q_SIGNALS:
  // Of the row that the pointer or the focus has come to.
  void explained(const QString& explanation);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  QGridLayout* grid_;
  int rows_ = 0;
  std::vector<std::function<void()>> refreshers_;
};

// Of a node, or with the empty address of the project.
const std::vector<Property>& properties_of(const editing::Revision& revision, const std::string& node);
// The names of those that a node's equations declare. Each has an address such as `cell.constants.leak`.
std::vector<std::string> constants_of(const editing::Revision& revision, const std::string& node);
// Of a property or a constant.
std::optional<Property> property_at(const editing::Revision& revision, const std::string& address);
// Null if it is not written.
const yaml::Value* written_value(const editing::Revision& revision, const std::string& address);

}  // namespace ganglion::gui
