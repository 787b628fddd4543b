// The terms of equations in a normal form, so that a neuron is recognised however it is spelled.
//
// A form is a sum of products of atoms, with a constant factor for each value. An atom is something that changes, such
// as an input, a state or the test of a threshold. A flag is an atom that is 0 or 1, so it equals its square, and
// where(s, a, b) is s * a + (1 - s) * b. A product holds at most one atom that is no flag. What has no such form
// becomes an unknown atom, which does harm only if an output needs it.
#pragma once

#include <deque>
#include <optional>

#include "exchange/to_nir/ranges.hpp"

namespace ganglion::exchange::to_nir {

using AtomId = int;
using Monomial = std::set<AtomId>;  // empty for the constant

struct Form {
  Form() = default;
  explicit Form(const Pattern& constant) { add({}, constant); }
  static Form of_atom(AtomId atom);

  void add(const Monomial& monomial, const Pattern& factor);
  Pattern factor(const Monomial& monomial) const { return parts.contains(monomial) ? parts.at(monomial) : Pattern(); }
  Pattern constant() const { return factor({}); }
  bool is_constant() const { return parts.size() == parts.count({}); }
  bool is_linear() const;

  // The one atom of a form that has nothing else.
  std::optional<AtomId> sole_atom() const;

  // With an atom set to 0 or 1.
  Form given(AtomId atom, bool is_raised) const;

  std::map<Monomial, Pattern> parts;  // none is 0 throughout
};

Form operator+(Form a, const Form& b);
Form operator*(const Pattern& factor, const Form& form);
inline Form operator-(const Form& a, const Form& b) { return a + -1 * b; }

struct Atom {
  enum class Kind {
    input,    // `index` is its place among the system's
    old,      // the state `index`, as the time step finds it
    fresh,    // the same, as the time step leaves it
    test,     // whether `operand` is above 0
    product,  // of `operand` and the matrix that the term `index` is, plus `values`
    delayed,  // what entered the queue `index` as many steps ago as `values` says
    unknown,
  };

  Kind kind;
  int index = -1;
  Shape shape;  // of its term
  Form operand;
  Pattern values;
  bool is_flag = false;
  bool includes_zero = false;  // of a test
  std::string cause;           // why it is unknown
};

class Forms {
 public:
  // `rows` is the number of samples, and of their time steps, that each term holds.
  Forms(const equations::System& system, Constants constants, std::int64_t rows);

  // The next value of a state that remembers itself is an atom, so the form keeps the structure of the text.
  const Form& of(equations::TermId id);
  const Form& next_of(int state);  // spelled out

  // What a time step puts into a queue. It is no part of a delayed atom, since on a cycle it depends on that atom.
  const Form& newest_in(int queue);

  AtomId old(int state);
  const Atom& operator[](AtomId id) const { return atoms_[id]; }

 private:
  Form added(Atom atom);
  Form unknown(const std::string& cause, const std::vector<Form>& from = {});
  Form spelled_out(equations::TermId id);
  Form of_variable(equations::TermId id);
  Form of_view(const equations::Term& term);
  Form of_function(const equations::Term& term);
  Form of_product(const equations::Term& term);
  Form from_queue(const equations::Term& term);
  Form plus(const Form& a, const Form& b);
  Form times(const Form& a, const Form& b);
  Form test(const Form& operand, bool includes_zero, const Shape& shape);
  Form raised(equations::TermId id);
  bool is_queue(int state) const;

  const equations::System& system_;
  const equations::Terms& terms_;
  Constants constants_;
  std::int64_t rows_;
  std::vector<Range> ranges_;
  std::deque<Atom> atoms_;
  std::map<equations::TermId, Form> forms_;
  std::map<equations::TermId, Form> spelled_;
  std::map<int, AtomId> olds_;
};

}  // namespace ganglion::exchange::to_nir
