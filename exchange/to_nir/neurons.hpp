// Finds NIR's neurons, thresholds, matrices and delays in the forms of one node of equations.
#pragma once

#include "exchange/to_nir/forms.hpp"
#include "exchange/to_nir/graph_builder.hpp"

namespace ganglion::exchange::to_nir {

class Neurons {
 public:
  struct Setting {
    std::string name;  // of the node
    Shape rows;        // the axes of a term before those of a sample
    Constants constants;
    std::function<Sum(const equations::Given&)> input;
  };

  // It must outlive the builder's `connect`.
  Neurons(GraphBuilder& builder, const equations::System& system, Setting setting);

  // Throws an InputError that says what NIR lacks.
  Sum signal(equations::Tensor result);

 private:
  struct Firing {
    Pattern threshold;
    Pattern reset;
    bool includes_threshold;
  };

  // A state that becomes keep * itself + gain * input + bias.
  struct Integrator {
    int state;
    Shape shape;
    Pattern start;
    Pattern keep;
    Pattern gain;
    Form input;
    Pattern bias;

    bool leaks() const { return !keep.is(1); }
  };

  Shape sample_of(const Shape& shape) const;
  std::string quoted_states(const Form& form) const;
  void note_states(const Form& form, std::set<int>& states) const;
  void require_linear(const Form& form) const;
  Sum sum_of(const Form& form, const Shape& shape);
  Feed feed_of(const Form& form, const Shape& shape);
  Sum of_atom(AtomId id);
  Sum of_product(const Atom& atom);
  Sum of_state(const Atom& atom);
  Sum of_test(AtomId id);
  std::optional<AtomId> earlier_spike(AtomId spike, AtomId voltage);
  Sum of_spikes(AtomId spike, AtomId voltage);
  Pattern start_of(int state);
  Integrator integrator_of(int state, const Form& next);
  std::optional<Integrator> current_of(const Integrator& voltage);
  Pattern named_offset(const Form& voltage);
  Sum add_population(const Integrator& voltage, const Pattern& zero, const std::optional<Firing>& firing);

  GraphBuilder& builder_;
  const equations::System& system_;
  Setting setting_;
  Forms forms_;
  bool is_imported_;
  std::map<AtomId, Sum> sums_;
};

}  // namespace ganglion::exchange::to_nir
