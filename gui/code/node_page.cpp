#include "gui/code/node_page.hpp"

#include <QMenu>
#include <QPainter>
#include <QTextBlock>

#include "base/text.hpp"
#include "editing/diagram.hpp"
#include "editing/equation_nodes.hpp"
#include "editing/node_text.hpp"
#include "engine/project/type_file.hpp"
#include "gui/observers/observer_edits.hpp"
#include "gui/theme.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

constexpr int typing_pause = 250;  // milliseconds; longer than that between two keys

const char* noun_for(NameKind kind) {
  constexpr std::array nouns{"input", "constant", "weight", "state", "value"};
  return nouns.at(static_cast<std::size_t>(kind));
}

std::string_view without_last_blanks(std::string_view text) { return text.substr(0, text.find_last_not_of(" \n") + 1); }

// What the colours mean.
class ColourKey : public QWidget {
 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    painter.setFont(drawing_font(11));
    QRect room = rect();
    for (const NameKind kind : {NameKind::input, NameKind::constant, NameKind::weight, NameKind::state}) {
      painter.setPen(colour_of(kind));
      painter.drawText(room, Qt::AlignVCenter, noun_for(kind));
      room.setLeft(room.left() + painter.fontMetrics().horizontalAdvance(noun_for(kind)) + 10);
    }
  }
};

}  // namespace

NodePage::NodePage(Document& document, std::string node)
    : document_(document),
      node_(std::move(node)),
      highlighter_(new Highlighter(editor_->document(), findings_.names)),
      status_(plain_label("")) {
  lay_out_panel(*this, QBoxLayout::TopToBottom, {}, 0)->addWidget(editor_, 1);
  add_footer();
  setFocusProxy(editor_);
  editor_->known_words = [this](bool at_margin) { return known_words(at_margin); };
  editor_->explanation_at = [this](const QTextCursor& place) { return explanation_at(place); };
  pause_in_typing_.setSingleShot(true);
  pause_in_typing_.setInterval(typing_pause);
  connect(&pause_in_typing_, &QTimer::timeout, this, &NodePage::check);
  connect(editor_, &CodeEditor::apply_asked, this, &NodePage::apply);
  // New colours count as a change of the text too.
  connect(editor_, &QPlainTextEdit::textChanged, this, [this, last = std::string()]() mutable {
    if (std::exchange(last, editor_->text()) == editor_->text()) return;
    pause_in_typing_.start();
    show_typing();
  });
  follow_document({});
  editor_->moveCursor(QTextCursor::Start);
}

void NodePage::add_footer() {
  status_->setObjectName("code status");
  status_->setContentsMargins(10, 6, 8, 0);
  status_->setAlignment(Qt::AlignTop);
  status_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  status_->setFocusPolicy(Qt::NoFocus);
  status_->setMinimumHeight(40);  // two lines, so that the text does not jump as errors come and go
  layout()->addWidget(status_);
  auto* footer = new QWidget;
  QBoxLayout* row = lay_out_panel(*footer, QBoxLayout::LeftToRight, {10, 2, 8, 6}, 6);
  row->addWidget(new ColourKey, 1);
  for (QPushButton* button : {make_local_, revert_, apply_}) {
    button->setObjectName(button->text());
    button->setFocusPolicy(Qt::NoFocus);
    row->addWidget(button);
  }
  layout()->addWidget(footer);
  apply_->setToolTip("Put the text into the project, and go on running with it (Ctrl+Enter)");
  revert_->setToolTip("Go back to the text that the project has");
  make_local_->setToolTip("Copy these equations into the project, where you can edit them. The weights stay.");
  connect(make_local_, &QPushButton::clicked, this,
          [this] { document_.edit("Make local", [&](editing::Draft& draft) { editing::make_local(draft, node_); }); });
  connect(apply_, &QPushButton::clicked, this, &NodePage::apply);
  connect(revert_, &QPushButton::clicked, this, [this] { editor_->replace_text(applied_); });
}

bool NodePage::has_typing() const { return without_last_blanks(editor_->text()) != without_last_blanks(applied_); }

void NodePage::apply() {
  if (!has_typing()) return;
  is_applying_ = true;
  const bool is_applied = document_.edit("Edit " + qt(split_address(node_).second), [&](editing::Draft& draft) {
    try {
      editing::set_node_text(draft, node_, editor_->text());
    } catch (const LineError& error) {
      refuse("the text of '{}' is not applied, because of its line {}: {}", node_, error.line(), error.what());
    }
  });
  if (is_applied) follow_document({});
  is_applying_ = false;
  check();
}

void NodePage::follow_document(const editing::Moves& moves) {
  node_ = editing::moved(node_, moves);
  const editing::NodeText now = editing::text_of_node(*document_.revision(), node_);
  const bool keeps_typing = has_typing() && !is_applying_;
  // If the node is deleted, or Undo gives it a type from a file, what was typed waits for it to come back.
  const bool is_gone = now.text.empty() || (keeps_typing && !now.is_own);
  if (!is_gone && (now.text != applied_ || is_applying_)) {
    const std::string base = std::exchange(applied_, now.text);
    if (keeps_typing) {
      editor_->replace_text(editing::merged_by_key(base, editor_->text(), applied_));
    } else if (has_typing()) {
      editor_->replace_text(applied_);
      // So that Undo takes back the edit of the project that this came from.
      if (!is_applying_) editor_->document()->clearUndoRedoStacks();
      if (isVisible()) check();
    }
  }
  editor_->setReadOnly(!is_gone && !now.is_own);
  show_typing();
  // Later, since a drag makes many edits.
  if (isVisible()) pause_in_typing_.start();
}

const TypeFile* NodePage::type_file() const {
  const Node* node = document_.revision()->find_node(node_);
  return node != nullptr && node->type != nullptr ? node->type->file.get() : nullptr;
}

// For when there is nothing to complain of.
QString NodePage::remark() const {
  if (has_typing()) return "No errors. Press Ctrl+Enter to apply the text, which keeps the weights.";
  if (!editor_->isReadOnly()) return "The project has this text. Tab completes a name.";
  if (type_file() == nullptr) return "This node comes from a group's file. Open that file to edit its text.";
  return (type_file()->is_shipped ? QString("This type comes with Ganglion")
                                  : "This is the file " + qt(type_file()->path)) +
         ". Set its constants in the inspector, or make it local to edit its equations.";
}

void NodePage::show_typing() {
  make_local_->setVisible(type_file() != nullptr && !has_typing());
  for (QPushButton* button : {apply_, revert_}) {
    button->setEnabled(has_typing());
    button->setVisible(!editor_->isReadOnly());
  }
  set_look(*apply_, has_typing() ? "primary" : "");
  Q_EMIT typed();
}

void NodePage::showEvent(QShowEvent* /*event*/) { check(); }

void NodePage::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange && isVisible()) show_findings();
}

void NodePage::check() {
  pause_in_typing_.stop();
  findings_ = check_text(*document_.revision(), node_, editor_->text(), findings_.names);
  show_findings();
}

void NodePage::show_findings() {
  highlighter_->rehighlight();
  editor_->show_problems(findings_.problems);
  std::map<int, QWidget*> notes;
  for (QTextBlock line = editor_->document()->begin(); line.isValid(); line = line.next()) {
    std::vector<std::string> defined;
    for (const Token& token : tokens_of(line.text())) {
      const auto name = findings_.names.find(token.text.toStdString());
      if (token.start > 0 && (token.is_key() || token.is_assigned_to()) && name != findings_.names.end() &&
          !name->second.shape.empty() && std::ranges::count(defined, name->first) == 0)
        defined.push_back(name->first);
    }
    if (!defined.empty()) notes[line.blockNumber()] = note_for(defined);
  }
  editor_->show_notes(notes);

  constexpr std::size_t most_problems = 2;  // the others are underlined, and have their tips
  QStringList lines;
  for (const TextProblem& problem :
       std::span(findings_.problems).first(std::min(most_problems, findings_.problems.size())))
    lines.append(problem.line > 0
                     ? QString("Line %1%2 ").arg(problem.line).arg(problem.column > 0 ? "," : ":") + qt(problem.cause)
                     : sentence(problem.cause));
  if (!findings_.unfit_weights.empty())
    lines.append("These weights no longer fit: " + qt(list_text(findings_.unfit_weights)) +
                 ". If you apply this, they are set aside.");
  const bool is_wrong = !findings_.problems.empty() && findings_.problems[0].severity == Severity::error;
  set_look(*status_, is_wrong ? "wrong" : lines.isEmpty() ? "faint" : "doubtful");
  status_->setText(lines.isEmpty() ? remark() : lines.join('\n').left(600));
}

// The shapes of the names that a line defines, and an eye for them.
QWidget* NodePage::note_for(const std::vector<std::string>& words) {
  QStringList shapes;
  std::vector<std::pair<std::string, std::string>> blocks;
  for (const std::string& word : words) {
    const NodeName& name = findings_.names.at(word);
    shapes.append(qt(editing::shape_label(name.shape)));
    if (document_.revision()->model->find_block(name.block) != nullptr) blocks.emplace_back(word, name.block);
  }
  shapes.removeDuplicates();
  auto* note = new QWidget;
  auto* row = new QHBoxLayout(note);
  row->setContentsMargins(6, 0, 2, 0);
  row->setSpacing(2);
  QLabel* label = plain_label(shapes.join(", "), "detail");
  label->setObjectName("shape of " + qt(words[0]));
  label->setWordWrap(false);
  label->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  row->addWidget(label, 1);
  QToolButton* eye = small_button(Icon::eye, blocks.empty() ? "Apply the text to observe this" : "Observe");
  eye->setObjectName("observe " + qt(words[0]));
  eye->setEnabled(!blocks.empty());
  eye->setFixedHeight(editor_->fontMetrics().lineSpacing());
  set_look(*eye, "tight");
  row->addWidget(eye);
  connect(eye, &QToolButton::clicked, this, [this, eye, blocks] {
    QMenu* menu = make_popup_menu(window());
    for (const auto& [word, block] : blocks)
      fill_block_menu(blocks.size() == 1 ? *menu : *menu->addMenu(as_menu_text(qt(word))), document_, block);
    menu->popup(eye->mapToGlobal(eye->rect().bottomLeft()));
  });
  return note;
}

QStringList NodePage::known_words(bool at_margin) const {
  QStringList words;
  const Node* node = document_.revision()->find_node(node_);
  if (at_margin && node != nullptr && node->type != nullptr) {
    for (const Property& property : node->base_type()->properties) words.append(qt(property.name) + ":");
    return words << "inputs:";
  }
  for (const auto& [word, name] : findings_.names) words.append(qt(word));
  for (const std::string& word : language_names()) words.append(qt(word));
  for (const Described& function : language_functions()) words.append(qt(function.name) + "(");
  return words;
}

QString NodePage::explanation_at(const QTextCursor& place) const {
  const Node* node = document_.revision()->find_node(node_);
  for (const Token& token : tokens_of(place.block().text())) {
    if (place.positionInBlock() < token.start || place.positionInBlock() > token.end()) continue;
    const std::string word = token.text.toStdString();
    const bool may_be_a_key = token.start == 0 && node != nullptr && node->type != nullptr;
    if (const Property* key = may_be_a_key ? find_named(node->base_type()->properties, word) : nullptr)
      return qt(word + ": " + key->help);
    if (const Described* function = token.function()) return qt(function->help);
    if (const auto name = findings_.names.find(word); name != findings_.names.end())
      return qt(word + ": " + noun_for(name->second.kind) + " " + editing::shape_label(name->second.shape));
  }
  return "";
}

}  // namespace ganglion::gui
