#include "gui/panels/inspector.hpp"

#include <QPushButton>
#include <QToolButton>

#include "base/text.hpp"
#include "editing/equation_nodes.hpp"
#include "editing/node_edits.hpp"
#include "editing/node_text.hpp"
#include "gui/data/fixes.hpp"
#include "gui/data/table_survey.hpp"
#include "gui/panels/dataset_parts.hpp"
#include "gui/panels/node_parts.hpp"
#include "gui/panels/problem_list.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

// The keys that every node has. As text they can mend what the canvas cannot draw.
Binding key_binding(Document& document, const std::string& address) {
  return {.read = [&document, address] { return written_value(*document.revision(), address); },
          .commit =
              [&document, address](const std::string& text, int /*gesture*/) {
                document.edit("Set " + qt(editing::member_of(address)),
                              [&](editing::Draft& draft) { editing::set_property(draft, address, text); });
              }};
}

}  // namespace

Inspector::Inspector(Document& document, Focus& focus)
    : document_(document), focus_(focus), area_(upright_scroll_area()), help_(plain_label("", "help")) {
  setObjectName("inspector");
  QBoxLayout* layout = lay_out_panel(*this, QBoxLayout::TopToBottom, {}, 0);
  layout->addWidget(area_, 1);
  layout->addWidget(help_);
  help_->setAlignment(Qt::AlignTop);
  help_->setMinimumHeight(60);
  const auto start_over = [this] {
    shows_all_ = false;
    rebuild();
  };
  connect(&focus, &Focus::selection_changed, this, start_over);
  connect(&document, &Document::replaced, this, start_over);
  connect(&document, &Document::changed, this, &Inspector::follow_document);
  rebuild();
}

void Inspector::start_renaming() {
  if (name_ == nullptr) return;
  area_->ensureVisible(0, 0);
  name_->setFocus();
  name_->selectAll();
}

const NodeType* Inspector::subject_type() const {
  const Node* node = document_.revision()->find_node(focus_.subject());
  return node != nullptr && !node->address.empty() ? node->type : nullptr;
}

void Inspector::follow_document() {
  if (subject_ != focus_.subject() || type_ != subject_type() || selected_ != focus_.selection().size() ||
      constants_ != constants_of(*document_.revision(), subject_))
    return rebuild();
  if (form_ == nullptr) return;
  form_->refresh();
  show_problems();
}

void Inspector::rebuild() {
  discard(area_->takeWidget());
  subject_ = focus_.subject();
  type_ = subject_type();
  selected_ = focus_.selection().size();
  constants_ = constants_of(*document_.revision(), subject_);
  name_ = nullptr;
  form_ = nullptr;
  auto* page = new QWidget;
  QBoxLayout* layout = lay_out_panel(*page, QBoxLayout::TopToBottom, {10, 8, 6, 8}, 4);
  help_->setText("Point at a property to see what it does and what it takes.");
  if (selected_ > 1) {
    layout->addWidget(plain_label(qt(counted(static_cast<std::int64_t>(selected_), "node")), "strong"));
    layout->addWidget(plain_label("Move, copy, group or delete them together.", "faint"));
    help_->clear();
  } else {
    add_name(*layout);
    layout->addWidget(problems_ = plain_label(""));
    layout->addLayout(fixes_ = new QVBoxLayout);
    show_problems();
    const bool has_data = is_dataset(document_.revision()->find_node(subject_));
    if (has_data) layout->addWidget(make_data_summary(document_, subject_));
    if (editing::has_equations(type_)) add_code_button(*layout);
    add_properties(*layout);
    if (has_data) layout->addWidget(make_column_list(document_, subject_));
    if (type_ != nullptr) layout->addWidget(make_task_list(document_, subject_));
    if (type_ != nullptr) layout->addWidget(make_block_list(document_, subject_));
  }
  layout->addStretch();
  area_->setWidget(page);
}

void Inspector::add_name(QBoxLayout& page) {
  if (subject_.empty()) return page.addWidget(plain_label("Project", "name"));
  const QString old_name = qt(split_address(subject_).second);
  QLineEdit* name = name_ = new QLineEdit(old_name);
  name->setObjectName("node name");
  set_look(*name, "name");
  connect(name, &QLineEdit::editingFinished, this, [this, name, old_name, node = subject_] {
    const QString wanted = name->text().trimmed();
    name->setText(old_name);
    if (wanted != old_name)
      document_.edit("Rename", [&](editing::Draft& draft) { editing::rename_node(draft, node, wanted.toStdString()); });
  });
  connect(name, &QLineEdit::returnPressed, this, &Inspector::finished, Qt::QueuedConnection);
  auto* row = new QHBoxLayout;
  page.addLayout(row);
  row->addWidget(name, 1);
  if (type_ == nullptr) return;
  auto* type = new QLabel(qt(type_->name));
  type->setTextFormat(Qt::PlainText);
  type->setContentsMargins(4, 0, 4, 0);
  set_look(*type, "faint");
  row->addWidget(type);
  help_->setText(qt(type_->summary));
}

void Inspector::add_code_button(QBoxLayout& page) {
  auto* button = new QPushButton(editing::names_its_state(document_.revision()->find_node(subject_)->base_type())
                                     ? "Show the equations"
                                     : "Show as text");
  button->setObjectName("show the equations");
  connect(button, &QPushButton::clicked, this, [this, node = subject_] { focus_.open(node); });
  page.addWidget(button);
}

void Inspector::add_properties(QBoxLayout& page) {
  constexpr std::size_t always_shown = 6;
  const editing::Revision& revision = *document_.revision();
  if (const std::string remark = editing::remark_on(revision, subject_); !remark.empty())
    page.addWidget(plain_label(sentence(remark), "faint"));
  page.addWidget(plain_label("PROPERTIES", "heading"));
  page.addWidget(form_ = new PropertyForm);
  connect(form_, &PropertyForm::explained, help_, &QLabel::setText);
  // Any of them may be the one that mends it.
  const bool shows_all = shows_all_ || !problems_->isHidden();
  int hidden = 0;
  const std::vector<Property>& properties = properties_of(revision, subject_);
  const bool has_own_code = editing::has_equations(type_) && editing::text_of_node(revision, subject_).is_own;
  for (const std::string& constant : constants_)
    form_->add(qt(constant), document_, subject_ + ".constants." + constant);
  for (const Property& property : properties) {
    const std::string address = subject_ + "." + property.name;
    const bool is_in_code_pane = property.type == PropertyType::code || property.type == PropertyType::map;
    if (address == ".format" || (has_own_code && is_in_code_pane)) continue;
    if (shows_all || property.required || property.live ||
        &property < properties.data() + std::min(always_shown, properties.size()) ||
        written_value(revision, address) != nullptr) {
      form_->add(qt(property.name), document_, address);
    } else {
      ++hidden;
    }
  }
  if (type_ == nullptr && !subject_.empty())
    form_->add("type",
               {.name = "type",
                .type = PropertyType::choice,
                .help = "of the node",
                .required = true,
                .choices = names_of(document_.registry())},
               key_binding(document_, subject_ + ".type"));
  if (type_ == nullptr ? !subject_.empty() : !type_->ports.empty() || type_->names_its_inputs) {
    form_->add("inputs",
               {.name = "inputs",
                .help = "its wires as text: a source, a list of them, or a map such as {speed: world.speed}"},
               key_binding(document_, subject_ + ".inputs"));
  }
  if (hidden == 0) return;
  auto* more = new QToolButton;
  more->setObjectName("more properties");
  more->setText(QString("Show %1 more").arg(hidden));
  set_look(*more, "link");
  connect(more, &QToolButton::clicked, this, [this] {
    shows_all_ = true;
    rebuild();
  });
  page.addWidget(more);
}

void Inspector::show_problems() {
  QStringList lines;
  bool has_error = false;
  for (const Diagnostic& problem : document_.revision()->problems) {
    if (problem.node != subject_) continue;
    lines.append(sentence(problem.cause));
    has_error = has_error || problem.severity == Severity::error;
  }
  problems_->setText(lines.join('\n'));
  problems_->setHidden(lines.isEmpty());
  set_look(*problems_, has_error ? "wrong" : "doubtful");
  clear_layout(*fixes_);
  for (const editing::Fix& fix : fixes_for(*document_.revision(), subject_))
    fixes_->addWidget(fix_button(document_, fix));
}

}  // namespace ganglion::gui
