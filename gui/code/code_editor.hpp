// A text field for indented code, with line numbers, completion, underlined problems, and notes beside its lines.
#pragma once

#include <QCompleter>
#include <QPlainTextEdit>
#include <functional>

#include "gui/code/findings.hpp"

namespace ganglion::gui {

class CodeEditor : public QPlainTextEdit {
  Q_OBJECT

 public:
  CodeEditor();

  std::string text() const;
  // As one step that can be undone. The cursor stays in the text that does not change.
  void replace_text(const std::string& text);

  void show_problems(std::vector<TextProblem> problems);
  // At the right of the lines, which count from 0. It takes the widgets, and drops the earlier ones.
  void show_notes(const std::map<int, QWidget*>& notes);

  // The words that could stand at the margin, or else further in.
  std::function<QStringList(bool at_margin)> known_words;
  // For a tip at this place, or else empty.
  std::function<QString(const QTextCursor&)> explanation_at;

 Q_SIGNALS:
  void apply_asked();

 protected:
  bool event(QEvent* event) override;
  bool viewportEvent(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  class LineNumbers;

  void place_margins();
  void paint_line_numbers(QPainter& painter);
  void break_line();
  void shift_lines(bool to_the_right);
  QString word_before_cursor() const;
  void complete();

  QWidget* numbers_;
  QWidget* notes_margin_ = new QWidget(this);
  QCompleter* completer_ = new QCompleter(this);
  std::vector<std::pair<QTextCursor, QWidget*>> notes_;  // a cursor stays with its line while others come and go
  std::vector<TextProblem> problems_;
};

}  // namespace ganglion::gui
