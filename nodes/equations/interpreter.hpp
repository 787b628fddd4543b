// Gives a formula its meaning, as terms.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "formats/formula.hpp"
#include "tasks/equations/terms.hpp"

namespace ganglion::equations {

struct Interpreter {
  Terms& terms;
  std::map<std::string, Tensor> names;
  std::set<std::string>* used = nullptr;  // gets the names that are read
  std::optional<Shape> shape_of_start;    // while a start is read, for `normal()` and `uniform()`
  bool draws_each_time_step = false;

  // All throw a FormulaError.
  Tensor evaluate(const Formula& formula);
  std::int64_t whole_number(const Formula& formula, const char* what);
  std::int64_t size(const Formula& formula);

  // From 0, for one that may count from the end.
  int axis(const Formula& formula, int rank);
};

// The parts of `evaluate` for a function or an operator, and for a value with indices.
Tensor call_function(Interpreter& interpreter, const Formula& call);
Tensor subscript(Interpreter& interpreter, const Formula& call);

}  // namespace ganglion::equations
