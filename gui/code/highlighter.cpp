#include "gui/code/highlighter.hpp"

#include <QRegularExpression>

#include "formats/formula.hpp"
#include "gui/theme.hpp"
#include "nodes/equations/vocabulary.hpp"

namespace ganglion::gui {

QColor colour_of(NameKind kind) {
  switch (kind) {
    case NameKind::input: return theme().series(2);
    case NameKind::constant: return theme().series(4);
    case NameKind::weight: return theme().series(1);
    case NameKind::state: return theme().series(3);
    default: return theme().text;
  }
}

QColor function_colour() { return theme().series(0); }

const std::vector<Described>& language_functions() {
  static const std::vector<Described> functions = equations::known_functions();
  return functions;
}

const std::vector<std::string>& language_names() {
  static const std::vector<std::string> names = equations::predefined_names();
  return names;
}

bool Token::is_assigned_to() const {
  static const QRegularExpression sign("^[-+*/%@^]*=(?!=)");
  return kind == Kind::word && sign.match(after).hasMatch();
}

const Described* Token::function() const {
  return after.startsWith('(') ? find_named(language_functions(), text.toStdString()) : nullptr;
}

std::vector<Token> tokens_of(const QString& line) {
  static const QRegularExpression pattern(R"((#.*)|((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?:\w|[^\x00-\x7F])+)");
  std::vector<Token> tokens;
  for (const QRegularExpressionMatch& match : pattern.globalMatch(line)) {
    using enum Token::Kind;
    constexpr int longest_sign = 16;  // with the blanks before it; the rest of a long line is not needed
    tokens.push_back({match.capturedStart(1) >= 0   ? comment
                      : match.capturedStart(2) >= 0 ? number
                                                    : word,
                      static_cast<int>(match.capturedStart()), match.captured(),
                      line.mid(match.capturedEnd(), longest_sign).trimmed()});
  }
  return tokens;
}

QColor Highlighter::colour_for(const Token& token) const {
  if (token.kind != Token::Kind::word) return token.kind == Token::Kind::number ? theme().series(6) : theme().faint;
  const std::string word = token.text.toStdString();
  if (token.start == 0 && token.is_key()) return theme().text;
  if (token.function() != nullptr || !is_formula_name(word)) return function_colour();
  if (const auto name = names_.find(word); name != names_.end()) return colour_of(name->second.kind);
  if (token.is_key()) return theme().faint;
  return std::ranges::count(language_names(), word) > 0 ? colour_of(NameKind::constant) : theme().text;
}

void Highlighter::highlightBlock(const QString& line) {
  for (const Token& token : tokens_of(line)) {
    QTextCharFormat format;
    format.setForeground(colour_for(token));
    format.setFontItalic(token.kind == Token::Kind::comment);
    if (token.start == 0 && token.is_key()) format.setFontWeight(QFont::Bold);
    setFormat(token.start, static_cast<int>(token.text.size()), format);
  }
}

}  // namespace ganglion::gui
