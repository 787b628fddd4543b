#include "gui/sweep/sweep_form.hpp"

#include <QCompleter>
#include <QFormLayout>
#include <QLabel>
#include <QToolButton>

#include "base/error.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

struct WayToVary {
  const char* title;
  const char* option;
  const char* example;
};

constexpr std::array<WayToVary, 3> ways_to_vary{{{"Each of", "--vary", "0.001, 0.01, 0.1"},
                                                 {"Uniform", "--uniform", "low, high"},
                                                 {"Log-uniform", "--log-uniform", "low, high"}}};

void offer_words(QLineEdit& field, const QStringList& words) {
  delete field.completer();
  auto* completer = new QCompleter(words, &field);
  completer->setFilterMode(Qt::MatchContains);
  field.setCompleter(completer);
}

}  // namespace

SweepForm::SweepForm() {
  QBoxLayout* layout = lay_out_panel(*this, QBoxLayout::TopToBottom, {14, 6, 14, 10}, 6);
  layout->addWidget(plain_label("VARY", "heading"));
  layout->addLayout(lines_layout_);
  auto* more = new QToolButton;
  more->setText("Vary another");
  more->setObjectName(more->text());
  set_look(*more, "link");
  connect(more, &QToolButton::clicked, this, [this] {
    add_line();
    lines_.back().address->setFocus();
  });
  layout->addWidget(more);
  layout->addWidget(plain_label("RUN AND RANK", "heading"));
  auto* fields = new QFormLayout;
  layout->addLayout(fields);
  const auto add = [&](const char* title, QLineEdit* field, const char* usual, const char* tip) {
    field->setObjectName(QString("sweep ") + title);
    field->setPlaceholderText(usual);
    field->setToolTip(tip);
    fields->addRow(title, field);
  };
  add("Draws", samples_, "16", "How many settings are drawn from the ranges");
  add("Seeds", repeats_, "1", "Each setting runs with this many seeds in a row");
  add("Steps", steps_, "the project's", "How long each member runs");
  add("Metric", metric_, "the score or the loss", "The block or the score to rank by, such as net/loss.accuracy");
  goal_->addItems({"As suits the metric", "Lowest", "Highest"});
  fields->addRow("Best", goal_);
  add("Folder", folder_, "beside the project", "For the results and each member's weights");
  evaluates_->setToolTip("Evaluates the best setting on the test rows at the end");
  fields->addRow("", evaluates_);
  layout->addStretch();
  add_line();
}

void SweepForm::add_line() {
  const Line line = lines_.emplace_back(Line{new QLineEdit, new QComboBox, new QLineEdit});
  line.address->setObjectName(QString("sweep address %1").arg(lines_.size()));
  line.values->setObjectName(QString("sweep values %1").arg(lines_.size()));
  line.address->setPlaceholderText("a property, such as net.rate");
  offer_words(*line.address, addresses_);
  connect(line.way, &QComboBox::currentIndexChanged, this,
          [line](int way) { line.values->setPlaceholderText(ways_to_vary.at(way).example); });
  for (const WayToVary& way : ways_to_vary) line.way->addItem(way.title);
  line.way->setFixedSize(112, 26);
  auto* row = new QHBoxLayout;
  lines_layout_->addWidget(line.address);
  lines_layout_->addLayout(row);
  row->addWidget(line.way);
  row->addWidget(line.values);
  lines_layout_->addSpacing(4);
  if (lines_.size() > 1) setTabOrder(lines_[lines_.size() - 2].values, line.address);
  setTabOrder(line.address, line.way);
  setTabOrder(line.way, line.values);
}

void SweepForm::follow(const Document& document) {
  addresses_.clear();
  for (const std::string& address : document.section().pinned) addresses_.append(qt(address));
  for (const Node& node : document.revision()->graph().nodes) {
    if (node.type == nullptr || node.address.empty()) continue;
    for (const Property& property : node.type->properties) {
      if (!property.is_text() && property.type != PropertyType::map)
        addresses_.append(qt(node.address + "." + property.name));
    }
  }
  addresses_.removeDuplicates();
  for (const Line& line : lines_) offer_words(*line.address, addresses_);
  if (lines_[0].address->isModified() || lines_[0].values->isModified()) return;
  const auto rate = std::ranges::find_if(addresses_, [](const QString& address) { return address.endsWith(".rate"); });
  lines_[0].address->setText(rate != addresses_.end() ? *rate : "");
  lines_[0].values->setText(rate != addresses_.end() ? ways_to_vary[0].example : "");
}

// A value stays joined to its option, so that none is taken for an option itself.
QStringList SweepForm::options() const {
  QStringList options;
  bool draws = false;
  for (const Line& line : lines_) {
    const QString address = line.address->text().trimmed();
    const QString values = line.values->text().trimmed();
    if (address.isEmpty() && values.isEmpty()) continue;
    if (address.isEmpty()) refuse("the values {} need a property", values.toStdString());
    if (values.isEmpty()) refuse("{} needs values to try", address.toStdString());
    options.append(ways_to_vary.at(line.way->currentIndex()).option + ("=" + address + "=" + values));
    draws = draws || line.way->currentIndex() > 0;
  }
  const auto add = [&](const char* option, const QLineEdit* field) {
    if (!field->text().trimmed().isEmpty()) options.append(option + ("=" + field->text().trimmed()));
  };
  if (draws) add("--samples", samples_);
  add("--repeats", repeats_);
  if (options.isEmpty()) refuse("a sweep needs a property to vary, or several seeds");
  add("--steps", steps_);
  add("--metric", metric_);
  if (goal_->currentIndex() > 0) options.append(goal_->currentIndex() == 1 ? "--goal=min" : "--goal=max");
  if (evaluates_->isChecked()) options.append("--evaluate");
  return options;
}

}  // namespace ganglion::gui
