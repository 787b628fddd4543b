// The options of `ganglion sweep` as fields.
#pragma once

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>

#include "gui/document.hpp"

namespace ganglion::gui {

class SweepForm : public QWidget {
 public:
  SweepForm();

  // Offers the project's properties, and proposes one if nothing is typed yet.
  void follow(const Document& document);

  // Throws an InputError for a line that is half filled in.
  QStringList options() const;
  QString folder() const { return folder_->text().trimmed(); }

 private:
  struct Line {
    QLineEdit* address;
    QComboBox* way;
    QLineEdit* values;
  };

  void add_line();

  QVBoxLayout* lines_layout_ = new QVBoxLayout;
  std::vector<Line> lines_;
  QStringList addresses_;
  QLineEdit* samples_ = new QLineEdit;
  QLineEdit* repeats_ = new QLineEdit;
  QLineEdit* steps_ = new QLineEdit;
  QLineEdit* metric_ = new QLineEdit;
  QComboBox* goal_ = new QComboBox;
  QLineEdit* folder_ = new QLineEdit;
  QCheckBox* evaluates_ = new QCheckBox("Test the winner");
};

}  // namespace ganglion::gui
