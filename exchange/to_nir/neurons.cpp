// A state whose next value is linear in itself is one of NIR's integrators. Euler's step of `tau dv/dt = v_leak - v +
// r x` keeps 1 - dt / tau of v, so any method of integration has a tau that gives just its step.
#include "exchange/to_nir/neurons.hpp"

#include <limits>

#include "base/text.hpp"
#include "exchange/nir_time.hpp"

namespace ganglion::exchange::to_nir {
namespace {

using Kind = Atom::Kind;

bool is_state(const Atom& atom) { return atom.kind == Kind::old || atom.kind == Kind::fresh; }

bool is_positive(const Pattern& values) {
  return values.all([](double value) { return value > 0; });
}

// Whether the atom is multiplied by a flag.
bool is_switched(const Form& form, AtomId atom) {
  return std::ranges::any_of(form.parts,
                             [&](const auto& part) { return part.first.size() > 1 && part.first.contains(atom); });
}

// NIR fires only above a threshold, so one that counts itself becomes the float below.
Pattern strict_threshold(const Pattern& threshold, bool includes_itself) {
  const auto below = [](double value) {
    constexpr float least = std::numeric_limits<float>::min();  // smaller floats may be taken for 0
    return value == 0 ? -least : std::nextafter(static_cast<float>(value), -INFINITY);
  };
  return includes_itself ? combined(below, threshold) : threshold;
}

}  // namespace

Neurons::Neurons(GraphBuilder& builder, const equations::System& system, Setting setting)
    : builder_(builder),
      system_(system),
      setting_(std::move(setting)),
      forms_(system, std::move(setting_.constants), element_count(setting_.rows)),
      is_imported_(system.constants.contains(step_constant)) {}

Sum Neurons::signal(equations::Tensor result) { return sum_of(forms_.of(result.id), sample_of(result.shape())); }

Shape Neurons::sample_of(const Shape& shape) const {
  const Shape& rows = setting_.rows;
  if (shape.size() > rows.size() && std::equal(rows.begin(), rows.end(), shape.begin()))
    return {shape.begin() + std::ssize(rows), shape.end()};
  if (element_count(shape) % element_count(rows) != 0)
    refuse("a value of the shape {} has no row for each sample", shape_text(shape));
  return {element_count(shape) / element_count(rows)};
}

void Neurons::note_states(const Form& form, std::set<int>& states) const {
  for (const auto& [monomial, factor] : form.parts) {
    for (const AtomId id : monomial) {
      if (forms_[id].kind == Kind::unknown) refuse("{}", forms_[id].cause);
      if (is_state(forms_[id])) states.insert(forms_[id].index);
      if (forms_[id].kind == Kind::test) note_states(forms_[id].operand, states);
    }
  }
}

// Throws an InputError at an unknown atom, which says more.
std::string Neurons::quoted_states(const Form& form) const {
  std::set<int> states;
  note_states(form, states);
  std::string text;
  for (const int state : states) text += fmt::format("{}'{}'", text.empty() ? "" : " and ", system_.states[state].name);
  return text.empty() ? "its input" : text;
}

void Neurons::require_linear(const Form& form) const {
  const std::string states = quoted_states(form);
  if (!form.is_linear())
    refuse("it switches between cases by {}, as a refractory period does; NIR's neurons only integrate, fire and reset",
           states);
}

Sum Neurons::sum_of(const Form& form, const Shape& shape) {
  require_linear(form);
  Sum sum{{}, form.constant()};
  for (const auto& [monomial, factor] : form.parts) {
    if (monomial.empty()) continue;
    const AtomId id = *monomial.begin();
    if (!sums_.contains(id)) {
      Sum found = of_atom(id);
      sums_[id] = std::move(found);
    }
    const std::string hint = system_.states.empty() ? setting_.name : setting_.name + "_scale";
    const bool may_fold = !is_imported_ && forms_[id].kind == Kind::product;
    sum = sum + builder_.scaled(hint, sums_.at(id), factor, shape, may_fold);
  }
  return sum;
}

Feed Neurons::feed_of(const Form& form, const Shape& shape) {
  return [this, form, shape] { return sum_of(form, shape); };
}

Sum Neurons::of_atom(AtomId id) {
  const Atom& atom = forms_[id];
  switch (atom.kind) {
    case Kind::input: return setting_.input(system_.inputs[atom.index]);
    case Kind::product: return of_product(atom);
    case Kind::test: return of_test(id);
    case Kind::delayed:
      return builder_.add_delay(setting_.name + (system_.states.size() > 1 ? "_delay" : ""), atom.values,
                                sample_of(atom.shape), feed_of(forms_.newest_in(atom.index), sample_of(atom.shape)));
    default: return of_state(atom);
  }
}

Sum Neurons::of_product(const Atom& atom) {
  const Pattern matrix = forms_.of(atom.index).constant();
  const std::int64_t inputs = system_.terms[atom.index].shape[0];
  const std::int64_t outputs = atom.shape[1];
  std::vector<double> weights(inputs * outputs);
  for (std::int64_t index = 0; index < std::ssize(weights); ++index)
    weights[index] = matrix[index % inputs * outputs + index / inputs];
  return builder_.add_matrix(setting_.name + "_weights", Pattern(std::move(weights)), {outputs, inputs},
                             atom.values.is(0) ? std::nullopt : std::optional(atom.values),
                             feed_of(atom.operand, {inputs}));
}

Pattern Neurons::start_of(int state) {
  const Form& start = forms_.of(system_.states[state].start.id);
  if (!start.is_constant())
    refuse("'{}' starts at random, and NIR's neurons all start at rest", system_.states[state].name);
  return start.constant();
}

Sum Neurons::of_state(const Atom& atom) {
  const std::string& name = system_.states[atom.index].name;
  const Form& next = forms_.next_of(atom.index);
  const AtomId old = forms_.old(atom.index);
  const Shape shape = sample_of(atom.shape);
  const Pattern start = start_of(atom.index);
  if (is_switched(next, old)) {
    refuse("something reads '{}', which {} sets back; NIR's neurons that fire give only their spikes", name,
           quoted_states(next) == fmt::format("'{}'", name) ? "a spike" : "a spike or another state");
  }
  if (atom.kind == Kind::fresh) {
    const Integrator voltage = integrator_of(atom.index, next);
    const Pattern zero = voltage.leaks() ? 0 - named_offset(forms_.of(system_.states[atom.index].next.id)) : start;
    return add_population(voltage, zero, std::nullopt) + Sum{{}, zero};
  }
  // A Delay starts with zeros, so it takes the distance from the start.
  const Feed now = [this, next, old, start, shape, state = atom.index] {
    if (!next.parts.contains({old})) return sum_of(forms_.of(system_.states[state].next.id) - Form(start), shape);
    return add_population(integrator_of(state, next), start, std::nullopt);
  };
  return builder_.add_delay(setting_.name + "_delay", 1, shape, now) + Sum{{}, start};
}

Sum Neurons::of_test(AtomId id) {
  const Atom& test = forms_[id];
  require_linear(test.operand);
  for (const auto& [monomial, factor] : test.operand.parts) {
    if (monomial.empty() || !is_state(forms_[*monomial.begin()])) continue;
    const int state = forms_[*monomial.begin()].index;
    if (is_switched(forms_.next_of(state), forms_.old(state))) return of_spikes(id, *monomial.begin());
  }
  const Shape shape = sample_of(test.shape);
  const Pattern constant = test.operand.constant();
  nir::Node node{"Threshold"};
  node.parameters["threshold"] = floats_of(strict_threshold(0 - constant, test.includes_zero), shape);
  return builder_.add(setting_.name, {std::move(node), shape, shape, feed_of(test.operand - Form(constant), shape)});
}

// The flag in the voltage's next value that tells the spike of the time step before: a state that keeps it, or the same
// test of the old voltage.
std::optional<AtomId> Neurons::earlier_spike(AtomId spike, AtomId voltage) {
  const int state = forms_[voltage].index;
  const Atom& test = forms_[spike];
  const Pattern slope = test.operand.factor({voltage});
  const Form of_old = test.operand.given(voltage, false) + slope * Form::of_atom(forms_.old(state));
  const bool starts_below = is_positive(0 - test.operand.constant() - slope * start_of(state));
  for (const auto& [monomial, factor] : forms_.next_of(state).parts) {
    for (const AtomId id : monomial) {
      const Atom& flag = forms_[id];
      if (!flag.is_flag) continue;
      if (flag.kind == Kind::old && (forms_.next_of(flag.index) - Form::of_atom(spike)).parts.empty() &&
          start_of(flag.index).is(0))
        return id;
      if (flag.kind == Kind::test && starts_below && flag.includes_zero == test.includes_zero &&
          (flag.operand - of_old).parts.empty())
        return id;
    }
  }
  return std::nullopt;
}

// A neuron resets in the time step of its spike, and then `voltage` is the old one, or at the start of the next.
Sum Neurons::of_spikes(AtomId spike, AtomId voltage) {
  const Atom& test = forms_[spike];
  const int state = forms_[voltage].index;
  const std::string& name = system_.states[state].name;
  const Form& next = forms_.next_of(state);
  const AtomId old = forms_.old(state);
  const bool resets_late = voltage != old;
  const AtomId flag = resets_late ? earlier_spike(spike, voltage).value_or(spike) : spike;
  const Form quiet = next.given(flag, false);
  const Integrator integrator = integrator_of(state, quiet);

  const Form reset =
      resets_late ? 1 / integrator.keep * (next.given(flag, true) - quiet.given(old, false)) : next.given(flag, true);
  if (!reset.is_constant())
    refuse("after a spike '{}' depends on {}, and NIR's neurons reset to a fixed voltage and miss no input", name,
           quoted_states(reset));

  const Form compared = resets_late ? Form::of_atom(voltage) : quiet;
  const Pattern slope = test.operand.factor({voltage}) / compared.factor({voltage});
  const Form threshold = compared - 1 / slope * test.operand;
  if (!is_positive(slope)) refuse("it fires when '{}' falls, and NIR's neurons fire when their voltage rises", name);
  if (std::ranges::any_of(threshold.parts, [&](const auto& part) {
        return !part.first.empty() && !test.operand.parts.contains(part.first);
      })) {
    refuse(
        "it adds an input to '{}' after testing the threshold, so the reset loses that input, which NIR's neurons "
        "never do; add it before the test, as a port 'current' does",
        name);
  }
  if (!threshold.is_constant())
    refuse("its threshold moves with {}, and NIR's neurons have no such adaptation", quoted_states(threshold));

  const Pattern zero = !integrator.leaks() ? integrator.start
                       : is_imported_      ? 0 - named_offset(compared)
                                           : reset.constant();
  return add_population(integrator, zero, Firing{threshold.constant(), reset.constant(), test.includes_zero});
}

Neurons::Integrator Neurons::integrator_of(int state, const Form& next) {
  require_linear(next);
  const AtomId old = forms_.old(state);
  Integrator it{state, sample_of(forms_[old].shape), start_of(state), next.factor({old})};
  constexpr double rounding = 1e-6;  // of a time constant that is meant to be one step
  if (it.leaks() && !it.keep.all([](double share) { return share > -rounding && share < 1; })) {
    refuse("'{}' keeps from {:g} to {:g} of itself in a step; NIR's neurons keep from 0 to less than 1, or all keep 1",
           system_.states[state].name, std::ranges::min(it.keep.values), std::ranges::max(it.keep.values));
  }
  // It rests at its start, and the bias makes up for that.
  it.bias = next.constant() + it.keep * it.start - it.start;
  const Form drive = next.given(old, false) - Form(next.constant());
  const bool has_one_gain =
      !drive.parts.empty() && it.bias.is(0) && std::ranges::all_of(drive.parts, [&](const auto& part) {
        return (part.second - drive.parts.begin()->second).is(0);
      });
  it.gain = drive.parts.empty() ? 1 : drive.parts.begin()->second;
  if (!has_one_gain && !it.gain.all([](double gain) { return gain != 0; })) it.gain = 1;
  for (const auto& [monomial, factor] : drive.parts)
    it.input.add(monomial, (factor - it.gain).is(0) ? 1 : factor / it.gain);
  return it;
}

// A leaky state that is all of a voltage's input, and that NIR has within one of its neurons.
std::optional<Neurons::Integrator> Neurons::current_of(const Integrator& voltage) {
  const std::optional<AtomId> sole = voltage.input.sole_atom();
  if (!sole || !is_state(forms_[*sole]) || !voltage.leaks() || !voltage.bias.is(0) ||
      !voltage.input.factor({*sole}).is(1))
    return std::nullopt;
  const int state = forms_[*sole].index;
  const Form& next = forms_.next_of(state);
  if (!next.parts.contains({forms_.old(state)}) || !next.is_linear()) return std::nullopt;
  Integrator current = integrator_of(state, next);
  const bool fits = current.leaks() && current.start.is(0) && current.shape == voltage.shape;
  return fits ? std::optional(std::move(current)) : std::nullopt;
}

// An imported neuron whose state is the height above its leak has a name for its true voltage.
Pattern Neurons::named_offset(const Form& voltage) {
  for (const auto& [name, result] : system_.results) {
    const Form offset = is_imported_ ? forms_.of(result.id) - voltage : Form();
    if (!offset.parts.empty() && offset.is_constant()) return offset.constant();
  }
  return 0;
}

// NIR's voltage is 0 where ours is `zero`. The spikes do not show its unit, so unless the neurons come from NIR, they
// get the units in which snnTorch and Norse both read them: r = 1 for a LIF, and jumps of 1 in a CubaLIF.
Sum Neurons::add_population(const Integrator& voltage, const Pattern& zero, const std::optional<Firing>& firing) {
  const Shape& shape = voltage.shape;
  const std::optional<Integrator> current = current_of(voltage);
  const Pattern leak = voltage.leaks() ? 1 - voltage.keep : 1;
  const Pattern natural_unit = current ? voltage.gain * current->gain : voltage.gain / leak;
  const bool rescales = firing && !is_imported_ && is_positive(natural_unit);
  const Pattern unit = rescales ? natural_unit : 1;
  const Pattern current_unit = rescales && current ? current->gain : 1;

  nir::Node node{fmt::format("{}{}{}", current ? "Cuba" : "", voltage.leaks() ? "LI" : "I", firing ? "F" : "")};
  const auto set = [&](const char* key, const Pattern& values) { node.parameters[key] = floats_of(values, shape); };
  set("r", voltage.gain * current_unit / leak / unit);
  if (voltage.leaks()) {
    set(current ? "tau_mem" : "tau", 1 / leak);
    set("v_leak", (voltage.start - zero) / unit);
  }
  if (current) {
    set("tau_syn", 1 / (1 - current->keep));
    set("w_in", current->gain / current_unit / (1 - current->keep));
  }
  if (firing) {
    set("v_threshold", strict_threshold((firing->threshold - zero) / unit, firing->includes_threshold));
    set("v_reset", (firing->reset - zero) / unit);
  }
  const Integrator& driven = current ? *current : voltage;
  Feed feed = feed_of(driven.input + Form(driven.bias / driven.gain), shape);
  if (current && forms_[*voltage.input.sole_atom()].kind == Kind::old)
    feed = [this, feed, shape] { return builder_.add_delay(setting_.name + "_delay", 1, shape, feed); };
  const std::string hint = firing || system_.states.size() <= 2 ? "" : "_" + system_.states[voltage.state].name;
  return builder_.add(setting_.name + hint, {std::move(node), shape, shape, feed});
}

}  // namespace ganglion::exchange::to_nir
