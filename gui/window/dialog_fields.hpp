// Labelled fields for a question.
#pragma once

#include <QFormLayout>
#include <QLabel>

#include "gui/words.hpp"

namespace ganglion::gui {

class DialogFields : public QWidget {
 public:
  DialogFields() : form_(new QFormLayout(this)) {
    form_->setContentsMargins({});
    form_->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
  }

  // The label is its object's name too.
  template <class Field>
  Field* add(const QString& label) {
    auto* field = new Field;
    field->setObjectName(label);
    field->setFixedHeight(26);
    form_->addRow(label, field);
    return field;
  }

  QLabel* add_remark() {
    QLabel* remark = plain_label("", "faint");
    form_->addRow(remark);
    return remark;
  }

 private:
  QFormLayout* form_;
};

}  // namespace ganglion::gui
