// Arithmetic as people write it, with Python's operators and their precedence. ^ is a power too.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ganglion {

struct Formula {
  enum class Kind { number, name, call };

  Kind kind = Kind::number;
  double number = 0;
  std::string name;  // an operator is a call by its sign; "negate" is the minus before a value
  std::vector<Formula> arguments;
};

// Throws an InputError that says where the text goes wrong.
Formula parse_formula(std::string_view text);

bool is_formula_name(std::string_view text);

}  // namespace ganglion
