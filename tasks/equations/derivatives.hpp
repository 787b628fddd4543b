// Differentiation of terms. A derivative is made of new terms, so it is compiled like any formula.
#pragma once

#include <utility>
#include <vector>

#include "tasks/equations/terms.hpp"

namespace ganglion::equations {

// From the first term to the second, beside the terms' own inputs. A state's next value leads to its value so.
using Link = std::pair<Tensor, Tensor>;

// For each term, whether a small change of some source changes it and, through it, some result.
std::vector<bool> on_gradient_path(const Terms& terms, const std::vector<Tensor>& sources,
                                   const std::vector<Tensor>& results, const std::vector<Link>& links);

// The same without regard to any result.
std::vector<bool> reached_from(const Terms& terms, const std::vector<Tensor>& sources, const std::vector<Link>& links);

// Reverse-mode differentiation. The deltas of a term without time steps are summed over them.
class Gradients {
 public:
  explicit Gradients(std::vector<bool> wanted) : wanted_(std::move(wanted)), deltas_(wanted_.size()) {}

  void add(Tensor term, Tensor delta);

  // Passes on the deltas of the terms that have time steps, or of those that have none. The former must go first.
  void propagate(Terms& terms, bool timed);

  // Their sum is the term's delta.
  std::vector<Tensor> parts(Tensor term) const;
  Tensor total(Tensor term) const;

 private:
  struct Deltas {
    std::vector<Tensor> whole;
    std::map<int, std::vector<Piece>> slices;  // by axis; they are assembled at once, and not each padded with zeros
  };

  void pass_back(Tensor term, Tensor delta);
  void add_slice(Tensor term, int axis, const Piece& piece);

  std::vector<bool> wanted_;
  std::vector<Deltas> deltas_;
};

// The derivative of each value of `y` by the value of `x` at the same place, through operations that go value by value.
Tensor diagonal_derivative(Tensor y, Tensor x);

}  // namespace ganglion::equations
