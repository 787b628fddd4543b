// The commands for one term. Outside a time loop, a term that has time steps is computed for all of them at once.
#pragma once

#include <optional>
#include <vector>

#include "tasks/equations/storage.hpp"

namespace ganglion::equations {

// An input of `apply` that is a number has no place.
struct Argument {
  std::optional<Located> place;
  double number = 0;
  TermId live = -1;  // its term, if the number may change
};

class Operations {
 public:
  Operations(Storage& storage, Steps& steps) : storage_(storage), steps_(steps) {}

  // `result` is a whole block. It gains doubles if an argument has them and the operation keeps them.
  void compute(const Term& term, const std::vector<Argument>& arguments, Located& result);

  // These take any view as their result, and `access` is write or add.
  void assign(const Located& from, const Located& result, Access access);
  void multiply(const Term& term, const Located& a, const Located& b, const Located& result, Access access);

 private:
  TensorView aligned(const Located& values, const Located& result) const;
  TensorView element_operand(TensorView view);
  void apply(const Term& term, const std::vector<Argument>& arguments, const Located& result);
  void apply_in_double(const Term& term, const std::vector<Argument>& arguments, Located& result);
  void assemble(const Term& term, const std::vector<Argument>& arguments, const Located& result);
  void reduce(const Term& term, const Located& input, const Located& result);
  void cumsum(const Term& term, const Located& input, const Located& result);
  void take(const Located& table, const Located& indices, const Located& result);
  void scatter_add(const Term& term, const Located& rows, const Located& indices, const Located& result);
  void draw(const Term& term, const Located& result);
  TensorView with_time_in_rows(const Located& matrix);

  Storage& storage_;
  Steps& steps_;
};

}  // namespace ganglion::equations
