#include "formats/formula.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ganglion {
namespace {

bool is_name_character(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80) != 0;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Formula parse() {
    Formula formula = either();
    if (!at_end()) fail(text_[position_] == '=' ? "a comparison is written ==" : "an operator is missing");
    return formula;
  }

 private:
  using Level = Formula (Parser::*)();

  [[noreturn]] void fail(const std::string& cause) {
    if (at_end()) refuse("the formula ends too early: {}", cause);
    refuse("the formula goes wrong at '{}': {}", text_.substr(position_, 12), cause);
  }

  bool at_end() {
    position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
    return position_ == text_.size();
  }

  bool take(std::string_view token) {
    if (at_end() || !text_.substr(position_).starts_with(token)) return false;
    const std::size_t end = position_ + token.size();
    if (is_name_character(token[0]) && end < text_.size() && is_name_character(text_[end])) return false;
    position_ = end;
    // Bounds the depth of the tree, and so of every recursion over it.
    constexpr int most_tokens = 1000;
    if (++tokens_ > most_tokens)
      refuse("the formula has more than {} operators; split it over several nodes", most_tokens);
    return true;
  }

  std::string take_any(std::initializer_list<std::string_view> tokens) {
    const auto* found = std::ranges::find_if(tokens, [&](std::string_view token) { return take(token); });
    return found == tokens.end() ? "" : std::string(*found);
  }

  template <class... Arguments>
  static Formula call(const std::string& name, Arguments... arguments) {
    Formula formula{Formula::Kind::call, 0, name, {}};
    (formula.arguments.push_back(std::move(arguments)), ...);
    return formula;
  }

  Formula chain(std::initializer_list<std::string_view> operators, Level operand) {
    Formula left = (this->*operand)();
    for (std::string name; !(name = take_any(operators)).empty();)
      left = call(name, std::move(left), (this->*operand)());
    return left;
  }

  Formula either() {
    constexpr int deepest = 100;
    if (++depth_ > deepest) refuse("the formula's brackets nest more than {} deep", deepest);
    Formula formula = chain({"or"}, &Parser::both);
    --depth_;
    return formula;
  }
  Formula both() { return chain({"and"}, &Parser::negation); }
  Formula negation() { return take("not") ? call("not", negation()) : comparison(); }
  Formula sum() { return chain({"+", "-"}, &Parser::product); }
  Formula product() { return chain({"*", "/", "%"}, &Parser::signed_value); }

  Formula comparison() {
    const auto take_sign = [&] { return take_any({"<=", ">=", "==", "!=", "<", ">"}); };
    Formula left = sum();
    const std::string sign = take_sign();
    if (sign.empty()) return left;
    Formula result = call(sign, std::move(left), sum());
    if (!take_sign().empty()) fail("comparisons do not chain; join them with 'and'");
    return result;
  }

  Formula signed_value() {
    if (take("-")) return call("negate", signed_value());
    if (take("+")) return signed_value();
    Formula base = value();
    return take("**") || take("^") ? call("pow", std::move(base), signed_value()) : base;
  }

  Formula value() {
    if (take("(")) {
      Formula inner = either();
      if (!take(")")) fail("')' is missing");
      return inner;
    }
    if (at_end()) fail("a value is missing");
    const std::string_view rest = text_.substr(position_);
    if (is_digit(rest[0]) || rest[0] == '.') {
      Formula number;
      const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number.number);
      if (error != std::errc{}) fail("this is no number");
      position_ += end - rest.data();
      return number;
    }
    Formula named{Formula::Kind::name, 0, {rest.begin(), std::ranges::find_if_not(rest, is_name_character)}, {}};
    if (named.name.empty()) fail("a value is missing");
    position_ += named.name.size();
    if (!take("(")) return named;
    named.kind = Formula::Kind::call;
    do {
      named.arguments.push_back(either());
    } while (take(","));
    if (!take(")")) fail("')' is missing");
    return named;
  }

  std::string_view text_;
  std::size_t position_ = 0;
  int tokens_ = 0;
  int depth_ = 0;
};

}  // namespace

Formula parse_formula(std::string_view text) { return Parser(text).parse(); }

bool is_formula_name(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_name_character) && text != "and" &&
         text != "or" && text != "not";
}

}  // namespace ganglion
