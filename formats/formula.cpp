#include "formats/formula.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/text.hpp"

namespace ganglion {
namespace {

// They bound the depth of a tree, and so of every recursion over it.
constexpr int most_tokens = 1000;
constexpr int deepest_brackets = 100;

bool is_name_character(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80) != 0;
}

class Parser {
 public:
  Parser(std::string_view text, bool has_lines) : text_(text), has_lines_(has_lines) {}

  Formula whole_formula() {
    Formula formula = either();
    require_end();
    return formula;
  }

  std::vector<Assignment> assignments() {
    std::vector<Assignment> all;
    for (; position_ < text_.size(); ++position_) {
      tokens_ = 0;
      if (!at_end()) all.push_back(assignment());
    }
    return all;
  }

 private:
  using Level = Formula (Parser::*)();
  using Tokens = std::initializer_list<std::string_view>;

  [[noreturn]] void fail(const std::string& cause) {
    if (at_end()) throw FormulaError(position_, "the formula ends too early: " + cause);
    const std::string_view rest = text_.substr(position_, 12);
    throw FormulaError(position_, fmt::format("the formula goes wrong at '{}': {}",
                                              printable(rest.substr(0, rest.find('\n'))), cause));
  }

  // Skips blanks and comments. As in Python, a line goes on inside brackets or after a backslash.
  bool at_end() {
    for (; position_ < text_.size(); ++position_) {
      if (text_[position_] == '#' && has_lines_) position_ = std::min(text_.find('\n', position_), text_.size());
      const std::string_view rest = text_.substr(position_);
      if (rest.empty() || (has_lines_ && brackets_ == 0 && (rest[0] == '\n' || rest[0] == ';'))) return true;
      if (rest.starts_with("\\\n")) {
        ++position_;
      } else if (std::string_view(" \t\r\n").find(rest[0]) == std::string_view::npos) {
        return false;
      }
    }
    return true;
  }

  void require_end() {
    if (at_end()) return;
    if (sees("if")) fail("to choose between values, write where(condition, a, b)");
    if (sees("&") || sees("|")) fail("join conditions with 'and' and 'or'");
    fail(sees("=") ? "a comparison is written ==" : "an operator is missing");
  }

  bool sees(std::string_view token) {
    if (at_end() || !text_.substr(position_).starts_with(token)) return false;
    const std::size_t end = position_ + token.size();
    return !is_name_character(token.back()) || end == text_.size() || !is_name_character(text_[end]);
  }

  bool take(std::string_view token) {
    if (!sees(token)) return false;
    taken_at_ = std::exchange(position_, position_ + token.size());
    if (++tokens_ <= most_tokens) return true;
    throw FormulaError(taken_at_, fmt::format("the formula has more than {} operators; split it over several {}",
                                              most_tokens, has_lines_ ? "lines" : "nodes"));
  }

  std::string take_any(Tokens tokens) {
    const auto* found = std::ranges::find_if(tokens, [&](std::string_view token) { return take(token); });
    return found == tokens.end() ? "" : std::string(*found);
  }

  Formula take_name() {
    const std::string_view rest = at_end() ? "" : text_.substr(position_);
    Formula name{Formula::Kind::name, 0, {rest.begin(), std::ranges::find_if_not(rest, is_name_character)}, {}};
    name.position = std::exchange(position_, position_ + name.name.size());
    return name;
  }

  // Of the operator that was just taken.
  Formula call(const std::string& name) const { return {Formula::Kind::call, 0, name, {}, taken_at_}; }

  static Formula with(Formula call, Formula argument) {
    call.arguments.push_back(std::move(argument));
    return call;
  }

  Formula with_next(Formula call, Level operand) { return with(std::move(call), (this->*operand)()); }

  Assignment assignment() {
    const Formula target = take_name();
    const std::string sign =
        is_formula_name(target.name) ? take_any({"+=", "-=", "**=", "^=", "*=", "//=", "/=", "%=", "@="}) : "";
    if (sign.empty() && (!is_formula_name(target.name) || sees("==") || !take("="))) {
      const bool sets_a_part = !target.name.empty() && sees("[");
      position_ = target.position;
      if (target.name == "if") fail("there is no 'if'; write v = where(condition, a, v)");
      fail(sets_a_part ? "only a whole name can be assigned to; build the new value with where or concat"
                       : "each line must assign to one name, as in y = x + 1");
    }
    tokens_ = 0;
    const std::string name = sign == "**=" || sign == "^=" ? "pow" : sign.substr(0, sign.find('='));
    Formula value = sign.empty() ? either() : with_next(with(call(name), target), &Parser::either);
    require_end();
    return {target.name, std::move(value), target.position};
  }

  Formula chain(Tokens operators, Level operand) {
    Formula left = (this->*operand)();
    for (std::string name; !(name = take_any(operators)).empty();)
      left = with_next(with(call(name), std::move(left)), operand);
    return left;
  }

  Formula either() { return chain({"or"}, &Parser::both); }
  Formula both() { return chain({"and"}, &Parser::negation); }
  Formula negation() { return take("not") ? with_next(call("not"), &Parser::negation) : comparison(); }
  Formula sum() { return chain({"+", "-"}, &Parser::product); }
  Formula product() { return chain({"*", "//", "/", "%", "@"}, &Parser::signed_value); }

  Formula comparison() {
    const auto take_sign = [&] { return take_any({"<=", ">=", "==", "!=", "<", ">"}); };
    Formula left = sum();
    const std::string sign = take_sign();
    if (sign.empty()) return left;
    Formula result = with_next(with(call(sign), std::move(left)), &Parser::sum);
    if (!take_sign().empty()) fail("comparisons do not chain; join them with 'and'");
    return result;
  }

  Formula signed_value() {
    if (take("-")) return with_next(call("negate"), &Parser::signed_value);
    if (take("+")) return signed_value();
    Formula base = subscripted();
    return take("**") || take("^") ? with_next(with(call("pow"), std::move(base)), &Parser::signed_value) : base;
  }

  Formula subscripted() {
    Formula result = value();
    while (true) {
      if (take(".T")) {
        result = with(call(".T"), std::move(result));
      } else if (take("[")) {
        result = with_items(with(call("[]"), std::move(result)), &Parser::index, "]");
      } else if (sees(".")) {
        fail(
            "only .T can follow a name; write tanh(x) for np.tanh(x), sum(x) for x.sum(), and width(x) for "
            "x.shape[-1]");
      } else {
        return result;
      }
    }
  }

  // Reads up to the closing bracket.
  Formula with_items(Formula call, Level item, std::string_view end) {
    if (++brackets_ > deepest_brackets)
      throw FormulaError(taken_at_, fmt::format("the formula's brackets nest more than {} deep", deepest_brackets));
    for (bool has_comma = true; has_comma && !sees(end);) {
      call.arguments.push_back((this->*item)());
      ends_in_comma_ = has_comma = take(",");
    }
    if (!take(end)) fail(fmt::format("'{}' is missing", end));
    --brackets_;
    return call;
  }

  Formula index() {
    if (take("...")) return {Formula::Kind::name, 0, "...", {}, taken_at_};
    const auto part = [&] {
      return sees(":") || sees(",") || sees("]") ? Formula{Formula::Kind::name, 0, "None", {}, position_} : either();
    };
    Formula start = sees(":") ? part() : either();
    if (!take(":")) return start;
    Formula slice = with(call(":"), std::move(start));
    slice.arguments.push_back(part());
    slice.arguments.push_back(take(":") ? part() : Formula{Formula::Kind::name, 0, "None", {}, position_});
    return slice;
  }

  Formula argument() {
    Formula first = either();
    if (first.kind != Formula::Kind::name || !take("=")) return first;
    Formula given = either();
    given.keyword = first.name;
    return given;
  }

  Formula value() {
    if (take("[")) return with_items(call(","), &Parser::either, "]");
    if (take("(")) {
      if (sees(")")) fail("a value is missing");
      Formula tuple = with_items(call(","), &Parser::either, ")");
      return tuple.arguments.size() == 1 && !ends_in_comma_ ? std::move(tuple.arguments[0]) : std::move(tuple);
    }
    if (at_end()) fail("a value is missing");
    const std::string_view rest = text_.substr(position_);
    if (is_digit(rest[0]) || rest[0] == '.') {
      Formula number{.position = position_};
      const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number.number);
      if (error != std::errc{}) fail("this is no number");
      position_ += end - rest.data();
      return number;
    }
    Formula named = take_name();
    if (named.name.empty()) fail("a value is missing");
    if (!take("(")) return named;
    named.kind = Formula::Kind::call;
    return with_items(std::move(named), &Parser::argument, ")");
  }

  std::string_view text_;
  bool has_lines_;
  std::size_t position_ = 0;
  std::size_t taken_at_ = 0;
  int tokens_ = 0;
  int brackets_ = 0;
  bool ends_in_comma_ = false;  // of the list that was read last
};

}  // namespace

Formula parse_formula(std::string_view text) { return Parser(text, false).whole_formula(); }

std::vector<Assignment> parse_assignments(std::string_view text) { return Parser(text, true).assignments(); }

bool is_formula_name(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_name_character) && text != "and" &&
         text != "or" && text != "not";
}

bool mentions_name(std::string_view text, std::string_view name) {
  for (std::size_t at = text.find(name); at < text.size(); at = text.find(name, at + 1)) {
    const std::size_t end = at + name.size();
    if ((at == 0 || !is_name_character(text[at - 1])) && (end == text.size() || !is_name_character(text[end])))
      return true;
  }
  return false;
}

std::string without_comments(std::string_view code) {
  std::string result;
  while (!code.empty()) {
    const std::string_view line = code.substr(0, code.find('\n'));
    code.remove_prefix(std::min(line.size() + 1, code.size()));
    if (const std::string_view kept = trimmed(line.substr(0, line.find('#'))); !kept.empty())
      result.append(kept).push_back('\n');
  }
  return result;
}

}  // namespace ganglion
