#include "gui/panels/property_form.hpp"

#include <QEvent>
#include <QLabel>
#include <QToolButton>

#include "editing/node_edits.hpp"
#include "gui/data/table_survey.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

std::pair<double, double> range_of(const editing::Revision& revision, const std::string& address) {
  const Node* node = revision.find_node(address);
  const std::optional<editing::Setting> setting = node != nullptr ? editing::control_setting(*node) : std::nullopt;
  return setting ? std::pair(setting->low, setting->high) : std::pair(0.0, 1.0);
}

}  // namespace

const std::vector<Property>& properties_of(const editing::Revision& revision, const std::string& node) {
  static const std::vector<Property> none;
  if (node.empty()) return project_properties();
  const Node* found = revision.find_node(node);
  return found != nullptr && found->type != nullptr ? found->type->properties : none;
}

std::vector<std::string> constants_of(const editing::Revision& revision, const std::string& node) {
  std::vector<std::string> names;
  const yaml::Value* written = written_value(revision, node + ".constants");
  if (written == nullptr || find_named(properties_of(revision, node), "constants") == nullptr) return names;
  for (const yaml::Entry& entry : written->entries) names.push_back(entry.key);
  return names;
}

std::optional<Property> property_at(const editing::Revision& revision, const std::string& address) {
  const std::string node = editing::node_of(address);
  const std::string key = editing::member_of(address);
  if (const Property* property = find_named(properties_of(revision, node), key)) return *property;
  for (const std::string& name : constants_of(revision, node)) {
    if (key == "constants." + name)
      return Property{.name = name, .help = "a constant of the equations, as a number or a formula of earlier ones"};
  }
  return std::nullopt;
}

const yaml::Value* written_value(const editing::Revision& revision, const std::string& address) {
  const yaml::Value* value = editing::find_description(revision.whole, editing::node_of(address));
  const std::string key = editing::member_of(address);
  if (value != nullptr) value = value->find(editing::node_of(key));
  return value != nullptr && key.find('.') != std::string::npos ? value->find(editing::member_of(key)) : value;
}

PropertyForm::PropertyForm() : grid_(new QGridLayout(this)) {
  grid_->setContentsMargins({});
  grid_->setHorizontalSpacing(4);
  grid_->setVerticalSpacing(4);
  grid_->setColumnStretch(1, 1);
}

void PropertyForm::add(const QString& label, const Property& property, Binding binding) {
  constexpr int label_width = 120;
  auto* field = new PropertyField(property, std::move(binding));
  QLabel* name = plain_label("", "faint");
  name->setWordWrap(false);
  name->setText(name->fontMetrics().elidedText(label, Qt::ElideMiddle, label_width));
  name->setFixedSize(label_width, 25);
  name->setToolTip(as_tip(label == qt(property.name) ? field->explanation() : label + "\n" + field->explanation()));
  for (QWidget* part : {static_cast<QWidget*>(name), field->focusProxy()}) {
    part->setProperty("explanation", field->explanation());
    part->installEventFilter(this);
  }
  grid_->addWidget(name, rows_, 0, Qt::AlignTop);
  grid_->addWidget(field, rows_++, 1);
  refreshers_.emplace_back([field] { field->refresh(); });
}

bool PropertyForm::add(const QString& label, Document& document, const std::string& address) {
  const std::string node = editing::node_of(address);
  const std::optional<Property> property = property_at(*document.revision(), address);
  if (!property) return false;
  Binding binding{.read = [&document, address] { return written_value(*document.revision(), address); },
                  .commit =
                      [&document, address](const std::string& text, int gesture) {
                        document.edit(
                            "Set " + qt(editing::member_of(address)),
                            [&](editing::Draft& draft) { editing::set_property(draft, address, text); }, gesture);
                      },
                  .folder = [&document] { return std::filesystem::absolute(document.path()).parent_path(); },
                  .new_gesture = [&document] { return document.new_gesture(); }};
  const NodeType* type = node.empty() ? nullptr : document.revision()->find_node(node)->type;
  if (type != nullptr && type->control && type->control->value == property->name)
    binding.range = [&document, node] { return range_of(*document.revision(), node); };
  if (is_dataset(document.revision()->find_node(node)) && names_columns(*property))
    binding.table = [&document, node] { return survey_dataset(*document.revision(), node); };
  add(label, *property, std::move(binding));

  QToolButton* pin = small_button(Icon::pin, "Pin to the dashboard");
  pin->setObjectName("pin " + qt(property->name));
  pin->setCheckable(true);
  pin->setFixedHeight(25);
  connect(pin, &QToolButton::clicked, this, [&document, address](bool on) {
    document.edit(on ? "Pin" : "Unpin",
                  [&](editing::Draft& draft) { editing::set_listed(draft, "pinned", address, on); });
  });
  grid_->addWidget(pin, rows_ - 1, 2, Qt::AlignTop);
  refreshers_.emplace_back(
      [&document, address, pin] { pin->setChecked(std::ranges::count(document.section().pinned, address) > 0); })();
  return true;
}

void PropertyForm::add_remark(const QString& text) { grid_->addWidget(plain_label(text, "faint"), rows_++, 0, 1, 3); }

void PropertyForm::refresh() {
  for (const auto& each : refreshers_) each();
}

bool PropertyForm::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::Enter || event->type() == QEvent::FocusIn)
    Q_EMIT explained(watched->property("explanation").toString());
  return false;
}

}  // namespace ganglion::gui
