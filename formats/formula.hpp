// Arithmetic as people write it: a subset of Python, with its operators and their precedence. ^ is a power too.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace ganglion {

// An operator is a call by its sign. Besides those there are "negate" for the minus before a value, "pow", ".T",
// "[]" for a value and its indices, ":" for the start, stop and step of a slice, and "," for a list or a tuple.
// "..." is a name, and a part of a slice that is left out is the name "None".
struct Formula {
  enum class Kind { number, name, call };

  Kind kind = Kind::number;
  double number = 0;
  std::string name;
  std::vector<Formula> arguments;
  std::size_t position = 0;  // in bytes of the text, of its name or operator
  std::string keyword;       // of an argument that is given by name

  bool is_name(std::string_view text) const { return kind == Kind::name && name == text; }
  bool is_call(std::string_view text) const { return kind == Kind::call && name == text; }
};

// `a += b` is read as `a = a + (b)`.
struct Assignment {
  std::string target;
  Formula value;
  std::size_t position;
};

class FormulaError : public InputError {
 public:
  FormulaError(std::size_t position, const std::string& cause) : InputError(cause), position_(position) {}
  std::size_t position() const { return position_; }

 private:
  std::size_t position_;
};

// Both throw a FormulaError.
Formula parse_formula(std::string_view text);
std::vector<Assignment> parse_assignments(std::string_view text);

bool is_formula_name(std::string_view text);

// As a whole word, in a text that need not parse.
bool mentions_name(std::string_view text, std::string_view name);

// Also without empty lines and the blanks around lines.
std::string without_comments(std::string_view code);

}  // namespace ganglion
