// Colours a node's text: YAML's keys, and the words of the formulas in it.
#pragma once

#include <QSyntaxHighlighter>

#include "gui/code/findings.hpp"

namespace ganglion::gui {

QColor colour_of(NameKind kind);
QColor function_colour();

// A name, a number or a comment in a line.
struct Token {
  enum class Kind { word, number, comment };

  Kind kind;
  int start;
  QString text;
  QString after;  // the rest of the line, without the blanks at its start

  int end() const { return start + static_cast<int>(text.size()); }
  bool is_key() const { return kind == Kind::word && after.startsWith(':'); }
  bool is_assigned_to() const;
  // The function that it calls, or null.
  const Described* function() const;
};

std::vector<Token> tokens_of(const QString& line);

// The language's own words.
const std::vector<Described>& language_functions();
const std::vector<std::string>& language_names();

class Highlighter : public QSyntaxHighlighter {
 public:
  // The names must outlive it.
  Highlighter(QTextDocument* text, const NodeNames& names) : QSyntaxHighlighter(text), names_(names) {}

 protected:
  void highlightBlock(const QString& line) override;

 private:
  QColor colour_for(const Token& token) const;

  const NodeNames& names_;
};

}  // namespace ganglion::gui
