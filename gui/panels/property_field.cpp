#include "gui/panels/property_field.hpp"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QInputDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPainter>
#include <QPointer>
#include <QSlider>
#include <QToolButton>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "editing/node_edits.hpp"
#include "editing/relocate.hpp"
#include "gui/data/starter.hpp"
#include "gui/dialogs.hpp"
#include "gui/document.hpp"
#include "gui/theme.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

constexpr int slider_steps = 200;

// So that scrolling through a form changes no value.
class StillSlider : public QSlider {
 public:
  StillSlider() : QSlider(Qt::Horizontal) {}

 protected:
  void wheelEvent(QWheelEvent* event) override { QWidget::wheelEvent(event); }  // NOLINT(bugprone-parent-virtual-call)
};

// Without the focus it ends in an ellipsis, and not in half a letter.
class ElidingLine : public QLineEdit {
 public:
  explicit ElidingLine(Qt::TextElideMode mode) : mode_(mode) {}

 protected:
  bool event(QEvent* event) override {
    return settle_undo_key(*event, isUndoAvailable(), isRedoAvailable()) || QLineEdit::event(event);
  }

  void paintEvent(QPaintEvent* event) override {
    QLineEdit::paintEvent(event);
    const QRect room = rect().adjusted(8, 2, -4, -2);
    if (hasFocus() || fontMetrics().horizontalAdvance(text().left(400)) < room.width() - 4) return;
    QPainter painter(this);
    painter.fillRect(room.adjusted(-4, 0, 0, 0), theme().field);
    painter.drawText(room, Qt::AlignVCenter, fontMetrics().elidedText(text().left(4000), mode_, room.width()));
  }

 private:
  Qt::TextElideMode mode_;
};

}  // namespace

std::string slider_text(double low, double high, double share) {
  if (share <= 0 || share >= 1 || high <= low) return fmt::format("{}", share >= 1 ? high : low);
  const double grain = std::pow(10, std::floor(std::log10((high - low) / 100)));
  return fmt::format("{:.12g}", std::clamp(grain * std::round((low + share * (high - low)) / grain), low, high) + 0.0);
}

PropertyField::PropertyField(Property property, Binding binding)
    : property_(std::move(property)), binding_(std::move(binding)), complaint_(plain_label("", "wrong")) {
  auto* column = new QVBoxLayout(this);
  auto* row = new QHBoxLayout;
  column->setContentsMargins({});
  column->setSpacing(2);
  column->addLayout(row);
  row->setSpacing(2);
  if (property_.type == PropertyType::boolean) {
    row->addWidget(check_ = new QCheckBox);
    setFocusProxy(check_);
    connect(check_, &QCheckBox::clicked, this, [this](bool on) { offer(on ? "true" : "false"); });
  } else if (property_.type == PropertyType::choice) {
    row->addWidget(combo_ = new QComboBox);
    setFocusProxy(combo_);
    combo_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    combo_->setFocusPolicy(Qt::StrongFocus);
    combo_->setPlaceholderText("choose one");
    if (!property_.required && property_.fallback.empty()) combo_->addItem("not set", "");
    for (const std::string& choice : property_.choices) combo_->addItem(qt(choice), qt(choice));
    connect(combo_, &QComboBox::activated, this, [this] { offer(combo_->currentData().toString().toStdString()); });
  } else {
    add_line(*row);
  }
  focusProxy()->setFixedHeight(25);
  focusProxy()->setObjectName(qt(property_.name));
  focusProxy()->setAccessibleName(qt(property_.name));
  if (binding_.range) add_slider();
  column->addWidget(complaint_);
  refresh();
}

void PropertyField::add_line(QBoxLayout& row) {
  row.addWidget(line_ = new ElidingLine(property_.type == PropertyType::path ? Qt::ElideLeft : Qt::ElideRight));
  setFocusProxy(line_);
  line_->setMaxLength(std::numeric_limits<int>::max());
  line_->setMinimumWidth(40);
  const bool follows_others = property_.fallback.empty() && qt(property_.help).contains("by default");
  line_->setPlaceholderText(property_.required ? "needed" : follows_others ? "auto" : qt(property_.fallback));
  connect(line_, &QLineEdit::editingFinished, this, [this] {
    if (!line_->isModified()) return;
    line_->setModified(false);
    offer((property_.is_text() ? line_->text() : line_->text().trimmed()).toStdString());
  });
  if (binding_.table) {
    QToolButton* columns = small_button(Icon::down, "Choose from the columns");
    columns->setObjectName("columns for " + qt(property_.name));
    connect(columns, &QToolButton::clicked, this, [this, columns] { show_columns(*columns); });
    row.addWidget(columns);
  }
  const bool is_path = property_.type == PropertyType::path;
  if (!is_path && !property_.is_text() && property_.type != PropertyType::values && property_.type != PropertyType::map)
    return;
  QToolButton* button =
      is_path ? small_button(Icon::folder, "Choose a file") : small_button(Icon::more, "Edit in a larger window");
  connect(button, &QToolButton::clicked, this, [this, is_path] { is_path ? browse() : edit_at_length(); });
  row.addWidget(button);
}

void PropertyField::add_slider() {
  layout()->addWidget(slider_ = new StillSlider);
  slider_->setRange(0, slider_steps);
  slider_->setFocusPolicy(Qt::StrongFocus);
  connect(slider_, &QSlider::sliderPressed, this, [this] { gesture_ = binding_.new_gesture(); });
  connect(slider_, &QSlider::actionTriggered, this, [this] {
    const auto [low, high] = binding_.range();
    offer(slider_text(low, high, static_cast<double>(slider_->sliderPosition()) / slider_steps),
          slider_->isSliderDown() ? gesture_ : 0);
  });
}

std::string PropertyField::written_text() const {
  const yaml::Value* value = binding_.read();
  return value != nullptr && !value->is_null() ? editing::property_text(*value) : "";
}

void PropertyField::refresh() {
  const std::string written = written_text();
  const std::string effective = written.empty() ? property_.fallback : written;
  if (slider_ != nullptr && !slider_->isSliderDown()) {
    const auto [low, high] = binding_.range();
    const double share = (parse_number(effective).value_or(low) - low) / (high - low);
    slider_->setValue(std::isfinite(share) ? qRound(slider_steps * std::clamp(share, 0.0, 1.0)) : 0);
  }
  // What the user is typing stays.
  if (std::exchange(shown_, written) == written) return;
  complaint_->hide();
  if (check_ != nullptr) check_->setChecked(parse_boolean(effective).value_or(false));
  if (combo_ != nullptr) combo_->setCurrentIndex(combo_->findData(qt(effective), Qt::UserRole, Qt::MatchFixedString));
  if (line_ == nullptr) return;
  const bool has_lines = written.find('\n') != std::string::npos;
  set_look(*line_, "");
  line_->setReadOnly(has_lines);
  line_->setText(qt(written).replace('\n', " ¶ "));
}

void PropertyField::offer(const std::string& text, int gesture) {
  try {
    if (!text.empty()) property_.parse(editing::property_value(&property_, text));
  } catch (const InputError& error) {
    complaint_->setText(sentence(error.what()));
    complaint_->show();
    if (line_ != nullptr) set_look(*line_, "wrong");
    return;
  }
  binding_.commit(text, gesture);
  shown_.reset();
  refresh();
}

// A property such as `target_column` takes the column in place of its last one, and one such as `columns` beside them.
void PropertyField::show_columns(const QWidget& button) {
  const std::shared_ptr<const TableSurvey> table = binding_.table();
  QMenu* menu = make_popup_menu(window());
  menu->setStyleSheet("QMenu { menu-scrollable: 1; }");
  if (!table) menu->addAction("Its file is no table that can be read here")->setEnabled(false);
  const std::vector<std::string> written = editing::words_of(binding_.read());
  std::map<const SurveyedColumn*, std::string> chosen;
  for (const std::string& name : written) chosen[table ? table->find(name) : nullptr] = name;
  for (std::size_t place = 0; table && place < table->columns.size(); ++place) {
    const SurveyedColumn& column = table->columns[place];
    const bool is_chosen = chosen.contains(&column);
    const auto toggle = [this, is_chosen, name = is_chosen ? chosen.at(&column) : column.key] {
      std::vector<std::string> names = editing::words_of(binding_.read());
      std::erase(names, name);
      if (!is_chosen && property_.name.ends_with("column")) names.clear();
      if (!is_chosen) names.push_back(name);
      offer(names_text(names));
    };
    QAction* entry = menu->addAction(as_menu_text(qt(column.title)), this, toggle);
    entry->setCheckable(true);
    entry->setChecked(is_chosen);
  }
  menu->popup(button.mapToGlobal(button.rect().bottomLeft()));
}

// A dialog runs the event loop, in which this field may go.
void PropertyField::browse() {
  const QPointer<PropertyField> alive = this;
  const std::filesystem::path folder = binding_.folder ? binding_.folder() : working_folder();
  const auto file = ask_what_to_open(window(), "Choose a file", "", folder);
  if (file && alive) offer(editing::path_from(folder, *file).string());
}

void PropertyField::edit_at_length() {
  const QPointer<PropertyField> alive = this;
  bool is_accepted = false;
  const QString text = QInputDialog::getMultiLineText(window(), qt(property_.name), as_tip(explanation()),
                                                      qt(written_text()), &is_accepted);
  if (is_accepted && alive) offer(text.toStdString());
}

QString PropertyField::explanation() const {
  QString text = qt(property_.name + ": " + property_.help + ".");
  const bool is_plain =
      check_ != nullptr || combo_ != nullptr || property_.is_text() || property_.type == PropertyType::path;
  if (!is_plain) text += " " + sentence(property_.expectation()) + ".";
  if (!property_.fallback.empty()) text += " By default " + qt(property_.fallback) + ".";
  return text;
}

}  // namespace ganglion::gui
