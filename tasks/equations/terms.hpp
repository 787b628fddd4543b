// The dataflow graph that equations become: each term is one operation on earlier terms, with NumPy's rules for shapes.
// Gradients and integration only add terms, so whatever speeds up a formula speeds them up too. Equal terms are made
// once, and numbers are folded.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "formats/arrays/array.hpp"
#include "kernels/math/elementwise.hpp"
#include "tasks/equations/live_numbers.hpp"

namespace ganglion::equations {

using TermId = int;
using kernels::Function;

enum class Op {
  number,    // the same in all of its shape; parameters: its index in LiveNumbers, if it follows from a constant
  variable,  // whose values lie in a block
  arange,
  uniform,
  normal,

  // Views, which copy nothing.
  stop_gradient,
  broadcast,
  reshape,
  permute,  // parameters: for each axis, the input's
  slice,    // parameters: the axis, the first index and the step

  apply,     // a Function, value by value; its inputs are numbers or have its shape
  assemble,  // the sum of its inputs, each laid into a slice; parameters: the axis, then each one's first and step
  sum,       // these three keep the axes that are their parameters, with a length of 1
  amax,
  argmax,
  product,      // of two batches of matrices with the same batch axes
  cumsum,       // parameters: the axis
  take,         // the rows of a matrix that a vector names
  scatter_add,  // the reverse: each row of a matrix is added to the row of the result that a vector names
};

struct Term {
  Op op;
  Shape shape;  // of one time step
  std::vector<TermId> inputs;
  std::vector<int> parameters;
  Function function = Function::identity;
  double number = 0;
  bool sums_time = false;    // a sum, product or scatter that also adds up all time steps
  bool is_gradient = false;  // a sum that may be as coarse as a matrix product

  // These follow from the inputs.
  bool is_timed = false;   // it has a value for each time step of a sequence
  bool from_data = false;  // it needs more than numbers, weights and `step`

  bool is_view() const { return op >= Op::stop_gradient && op <= Op::slice; }
  bool is_computed() const { return op >= Op::apply; }
};

class Terms;

// A handle to a term. Every function of these throws an InputError if the shapes do not fit.
struct Tensor {
  Terms* terms = nullptr;
  TermId id = -1;

  explicit operator bool() const { return terms != nullptr; }
  Term term() const;  // a copy, since new terms move the others
  Shape shape() const;
  int rank() const { return static_cast<int>(shape().size()); }
  std::int64_t size() const { return element_count(shape()); }
  Tensor input(int index) const { return {terms, term().inputs.at(index)}; }
  bool is_number() const;
  Tensor number(double value) const;
};

class Terms {
 public:
  static constexpr int most_terms = 20'000;
  static constexpr int most_axes = 6;

  // Without sequences there are no time steps.
  explicit Terms(int time_steps = 0) : time_steps_(time_steps) {}
  Terms(const Terms&) = delete;
  Terms& operator=(const Terms&) = delete;

  int time_steps() const { return time_steps_; }
  int size() const { return static_cast<int>(terms_.size()); }
  const Term& operator[](TermId id) const { return terms_[id]; }

  Tensor number(double value, const Shape& shape = {});
  Tensor variable(const Shape& shape, bool is_timed, bool from_data = true);
  Tensor draw(Op distribution, const Shape& shape, bool is_timed);
  Tensor add(Term term);

  Tensor constant(Tensor value);  // the same number under a name, whose value may change while a simulation runs
  Tensor folded(Function function, const std::vector<Tensor>& numbers, const Shape& shape);
  double fixed_value(Tensor number);  // for a size, an index or any other choice of what is computed
  bool is_live(const Term& term) const;
  const LiveNumbers& live_numbers() const { return live_numbers_; }

 private:
  using Key = std::tuple<Op, Shape, std::vector<TermId>, std::vector<int>, Function, std::uint64_t, bool, bool>;

  int time_steps_;
  int variables_ = 0;
  int draws_ = 0;
  std::vector<Term> terms_;
  std::map<Key, TermId> known_;
  LiveNumbers live_numbers_;
};

inline Term Tensor::term() const { return (*terms)[id]; }
inline Shape Tensor::shape() const { return (*terms)[id].shape; }
inline bool Tensor::is_number() const { return (*terms)[id].op == Op::number; }
inline Tensor Tensor::number(double value) const { return terms->number(value); }

Tensor apply(Function function, const std::vector<Tensor>& arguments);
Tensor copy(Tensor x);  // a computed term, which keeps its values when a variable's block changes
Tensor where(Tensor condition, Tensor a, Tensor b);

inline Tensor operator-(Tensor a) { return apply(Function::negate, {a}); }
inline Tensor operator+(Tensor a, Tensor b) { return apply(Function::add, {a, b}); }
inline Tensor operator-(Tensor a, Tensor b) { return apply(Function::subtract, {a, b}); }
inline Tensor operator*(Tensor a, Tensor b) { return apply(Function::multiply, {a, b}); }
inline Tensor operator/(Tensor a, Tensor b) { return apply(Function::divide, {a, b}); }
inline Tensor operator+(double a, Tensor b) { return b.number(a) + b; }
inline Tensor operator-(double a, Tensor b) { return b.number(a) - b; }
inline Tensor operator*(double a, Tensor b) { return b.number(a) * b; }
inline Tensor operator/(double a, Tensor b) { return b.number(a) / b; }
inline Tensor operator/(Tensor a, double b) { return a / a.number(b); }

Tensor arange(Terms& terms, std::int64_t count);

// Axes count from 0 here.
Tensor stop_gradient(Tensor x);
Tensor broadcast(Tensor x, const Shape& shape);
Tensor reshape(Tensor x, const Shape& shape);
Tensor permute(Tensor x, const std::vector<int>& order);
Tensor transpose(Tensor x);  // swaps the last two axes
Tensor slice(Tensor x, int axis, int first, int count, int step = 1);

struct Piece {
  Tensor values;
  int first;
  int step;
};

Tensor assemble(const Shape& shape, int axis, const std::vector<Piece>& pieces);
Tensor flattened(const std::vector<Tensor>& parts);  // all their values in one vector
Tensor reduce(Op op, Tensor x, std::vector<int> axes, bool is_gradient = false);
Tensor sum_over_time(Tensor x);
Tensor product(Tensor a, Tensor b, bool sums_time = false);
Tensor cumsum(Tensor x, int axis);
Tensor take(Tensor matrix, Tensor indices);
Tensor scatter_add(Tensor rows, Tensor indices, std::int64_t count);
Tensor one_hot(Tensor indices, std::int64_t count);

// For each term, whether it is one of the results or leads to one.
std::vector<bool> needed_for(const Terms& terms, const std::vector<Tensor>& results);

}  // namespace ganglion::equations
