#include "gui/code/code_editor.hpp"

#include <QAbstractItemView>
#include <QPainter>
#include <QStringListModel>
#include <QTextBlock>
#include <QToolTip>

#include "gui/code/highlighter.hpp"
#include "gui/theme.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

constexpr int indent_step = 2;

QColor colour_of(Severity severity) { return severity == Severity::error ? theme().error : theme().warning; }

int indent_of(const QString& line) {
  return static_cast<int>(std::ranges::find_if(line, [](QChar each) { return each != ' '; }) - line.begin());
}

// The name, number or sign at the problem's column, or without one its whole line.
QTextCursor extent_of(const TextProblem& problem, const QTextBlock& block) {
  const QString line = block.text();
  const auto length = static_cast<int>(line.size());
  int start = indent_of(line);
  int end = length;
  if (problem.column > 0 && length > 0) {
    const auto before = QString::fromStdU32String(line.toStdU32String().substr(0, problem.column - 1));
    start = std::min(static_cast<int>(before.size()), length - 1);
    end = start + 1;
    for (const Token& token : tokens_of(line)) {
      if (token.start == start) end = token.end();
    }
  }
  QTextCursor cursor(block);
  cursor.setPosition(block.position() + start);
  cursor.setPosition(block.position() + end, QTextCursor::KeepAnchor);
  return cursor;
}

}  // namespace

class CodeEditor::LineNumbers : public QWidget {
 public:
  explicit LineNumbers(CodeEditor& editor) : QWidget(&editor), editor_(editor) {}

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    editor_.paint_line_numbers(painter);
  }

 private:
  CodeEditor& editor_;
};

CodeEditor::CodeEditor() : numbers_(new LineNumbers(*this)) {
  setObjectName("code");
  set_look(*this, "code");
  setTabStopDistance(QFontMetrics(code_font()).horizontalAdvance(' ') * 2 * indent_step);
  completer_->setWidget(this);
  completer_->setModel(new QStringListModel(completer_));
  completer_->popup()->setFont(code_font());
  connect(completer_, qOverload<const QString&>(&QCompleter::activated), this,
          [this](const QString& word) { insertPlainText(word.mid(word_before_cursor().size())); });
  connect(this, &QPlainTextEdit::updateRequest, this, &CodeEditor::place_margins);
}

// toPlainText would change the spaces that do not break.
std::string CodeEditor::text() const {
  return document()->toRawText().replace(QChar::ParagraphSeparator, '\n').toStdString();
}

void CodeEditor::replace_text(const std::string& text) {
  const QString old = qt(this->text());
  const QString wanted = qt(text);
  const auto same_start = std::ranges::mismatch(old, wanted).in1 - old.begin();
  const auto most_end = std::min(old.size(), wanted.size()) - same_start;
  const auto same_end = std::mismatch(old.rbegin(), old.rbegin() + most_end, wanted.rbegin()).first - old.rbegin();
  QTextCursor cursor(document());
  cursor.setPosition(static_cast<int>(same_start));
  cursor.setPosition(static_cast<int>(old.size() - same_end), QTextCursor::KeepAnchor);
  if (old != wanted) cursor.insertText(wanted.mid(same_start, wanted.size() - same_end - same_start));
}

void CodeEditor::show_problems(std::vector<TextProblem> problems) {
  problems_ = std::move(problems);
  QList<QTextEdit::ExtraSelection> marks;
  for (const TextProblem& problem : problems_) {
    const QTextBlock block = document()->findBlockByNumber(problem.line - 1);
    if (!block.isValid()) continue;
    QTextEdit::ExtraSelection mark{extent_of(problem, block), {}};
    mark.format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
    mark.format.setUnderlineColor(colour_of(problem.severity));
    mark.format.setBackground(with_alpha(colour_of(problem.severity), 0.18));
    marks.append(mark);
  }
  setExtraSelections(marks);
  numbers_->update();
}

void CodeEditor::show_notes(const std::map<int, QWidget*>& notes) {
  for (const auto& [line, note] : std::exchange(notes_, {})) discard(note);
  for (const auto& [line, note] : notes) {
    note->setParent(notes_margin_);
    notes_.emplace_back(QTextCursor(document()->findBlockByNumber(line)), note).first.movePosition(QTextCursor::Right);
    note->show();
  }
  place_margins();
}

void CodeEditor::place_margins() {
  const int left = fontMetrics().horizontalAdvance(QString::number(std::max(blockCount(), 10))) + 14;
  int right = 0;
  for (const auto& [line, note] : notes_)
    right = std::clamp(note->sizeHint().width(), right, std::max(right, width() / 3));
  if (viewportMargins() != QMargins(left, 0, right, 0)) setViewportMargins(left, 0, right, 0);
  const QRect inside = viewport()->geometry();
  numbers_->setGeometry(inside.left() - left, inside.top(), left, inside.height());
  notes_margin_->setGeometry(inside.right() + 1, inside.top(), right, inside.height());
  for (const auto& [line, note] : notes_) {
    const int top = qRound(blockBoundingGeometry(line.block()).translated(contentOffset()).top());
    note->setGeometry(0, top, right, fontMetrics().lineSpacing());
  }
  numbers_->update();
}

void CodeEditor::paint_line_numbers(QPainter& painter) {
  painter.setFont(font());
  for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
    const double top = blockBoundingGeometry(block).translated(contentOffset()).top();
    if (top > height()) break;
    const auto problem = std::ranges::find(problems_, block.blockNumber() + 1, &TextProblem::line);
    painter.setPen(problem != problems_.end() ? colour_of(problem->severity) : mix(theme().faint, theme().field, 0.3));
    painter.drawText(QRectF(0, top, numbers_->width() - 6, fontMetrics().lineSpacing()), Qt::AlignRight,
                     QString::number(block.blockNumber() + 1));
  }
}

void CodeEditor::resizeEvent(QResizeEvent* event) {
  QPlainTextEdit::resizeEvent(event);
  place_margins();
}

bool CodeEditor::event(QEvent* event) {
  if (settle_undo_key(*event, document()->isUndoAvailable(), document()->isRedoAvailable())) return true;
  return QPlainTextEdit::event(event);
}

bool CodeEditor::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QPlainTextEdit::viewportEvent(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const QTextCursor place = cursorForPosition(help->pos());
  QString tip = explanation_at(place);
  for (const TextProblem& problem : problems_) {
    if (problem.line == place.blockNumber() + 1) tip += "\n" + sentence(problem.cause);
  }
  QToolTip::showText(help->globalPos(), as_tip(tip.trimmed()), viewport());
  return true;
}

void CodeEditor::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  const bool is_enter = key == Qt::Key_Return || key == Qt::Key_Enter;
  const bool has_control = event->modifiers().testFlag(Qt::ControlModifier);
  if (completer_->popup()->isVisible() && (is_enter || key == Qt::Key_Tab || key == Qt::Key_Escape))
    return event->ignore();  // the completer takes it
  completer_->popup()->hide();
  if (isReadOnly()) return QPlainTextEdit::keyPressEvent(event);
  if (is_enter) return has_control ? Q_EMIT apply_asked() : break_line();
  if (is_redo_key(*event)) return redo();
  const bool is_in_a_word = !textCursor().hasSelection() && !word_before_cursor().isEmpty();
  if (key == Qt::Key_Backtab || (key == Qt::Key_Tab && event->modifiers().testFlag(Qt::ShiftModifier)))
    return shift_lines(false);
  if ((key == Qt::Key_Space && has_control) || (key == Qt::Key_Tab && is_in_a_word)) return complete();
  if (key == Qt::Key_Tab) return shift_lines(true);
  QPlainTextEdit::keyPressEvent(event);
}

void CodeEditor::break_line() {
  const QString line = textCursor().block().text().left(textCursor().positionInBlock());
  const bool opens = line.endsWith(':') || line.endsWith('|');
  insertPlainText("\n" + QString(indent_of(line) + (opens ? indent_step : 0), ' '));
  ensureCursorVisible();
}

// With spaces, since YAML takes no tabs.
void CodeEditor::shift_lines(bool to_the_right) {
  const QTextCursor chosen = textCursor();
  const int last = std::max(chosen.selectionStart(), chosen.selectionEnd() - 1);
  QTextCursor cursor(document());
  cursor.beginEditBlock();
  const int first_line = document()->findBlock(chosen.selectionStart()).blockNumber();
  for (QTextBlock block = document()->findBlock(last); block.isValid() && block.blockNumber() >= first_line;
       block = block.previous()) {
    cursor.setPosition(block.position());
    if (!to_the_right)
      cursor.setPosition(block.position() + std::min(indent_step, indent_of(block.text())), QTextCursor::KeepAnchor);
    cursor.insertText(QString(to_the_right ? indent_step : 0, ' '));
  }
  cursor.endEditBlock();
}

QString CodeEditor::word_before_cursor() const {
  const QTextCursor cursor = textCursor();
  const std::vector<Token> tokens = tokens_of(cursor.block().text().left(cursor.positionInBlock()));
  const bool ends_in_a_word =
      !tokens.empty() && tokens.back().kind == Token::Kind::word && tokens.back().end() == cursor.positionInBlock();
  return ends_in_a_word ? tokens.back().text : "";
}

void CodeEditor::complete() {
  const QString start = word_before_cursor();
  QStringList words = known_words(textCursor().positionInBlock() == start.size());
  words.removeIf([&](const QString& word) { return !word.startsWith(start); });
  words.removeDuplicates();
  if (words.size() == 1) insertPlainText(words[0].mid(start.size()));
  if (words.size() <= 1) return;
  static_cast<QStringListModel*>(completer_->model())->setStringList(words);
  QRect place = cursorRect().translated(viewport()->pos());
  place.setWidth(completer_->popup()->sizeHintForColumn(0) + 30);
  completer_->complete(place);
  completer_->popup()->setCurrentIndex(completer_->completionModel()->index(0, 0));
}

}  // namespace ganglion::gui
