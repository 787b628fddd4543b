// The editor of one property, chosen by its declaration. It commits only what the property takes.
#pragma once

#include <QWidget>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "engine/project/property.hpp"

class QBoxLayout;
class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QSlider;

namespace ganglion::gui {

struct TableSurvey;

struct Binding {
  std::function<const yaml::Value*()> read;  // null if it is not written
  // Empty text takes it away. The changes of one drag have the same `gesture`, and others 0.
  std::function<void(const std::string& text, int gesture)> commit;
  std::function<std::filesystem::path()> folder;  // that paths start from
  // With these two it gets a slider.
  std::function<std::pair<double, double>()> range;
  std::function<int()> new_gesture;
  // With this it gets a menu of a table's columns. It gives null while those are not known.
  std::function<std::shared_ptr<const TableSurvey>()> table;
};

class PropertyField : public QWidget {
 public:
  PropertyField(Property property, Binding binding);

  void refresh();
  // What it is for, what it takes, and its default.
  QString explanation() const;

 private:
  void add_line(QBoxLayout& row);
  void add_slider();
  void offer(const std::string& text, int gesture = 0);
  void show_columns(const QWidget& button);
  void browse();
  void edit_at_length();
  std::string written_text() const;

  Property property_;
  Binding binding_;
  std::optional<std::string> shown_;
  QCheckBox* check_ = nullptr;
  QComboBox* combo_ = nullptr;
  QLineEdit* line_ = nullptr;
  QSlider* slider_ = nullptr;
  QLabel* complaint_;
  int gesture_ = 0;
};

// The value at a share of the way along a slider, without the digits that a hand cannot mean.
std::string slider_text(double low, double high, double share);

}  // namespace ganglion::gui
