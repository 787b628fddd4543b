#include "nodes/equations/needed_terms.hpp"

#include <algorithm>
#include <array>

namespace ganglion::equations {

std::optional<std::string> result_at(const System& system, const std::string& address) {
  const std::string name = address.substr(address.find('.') + 1);
  return system.results.contains(name) ? std::optional(name) : std::nullopt;
}

NeededTerms::NeededTerms(const System& system, const std::vector<std::string>& results, bool in_inference)
    : terms_(system.terms), settled_(terms_.size()), is_needed_(terms_.size()) {
  std::vector<bool> is_random(terms_.size());
  for (TermId id = 0; in_inference && id < terms_.size(); ++id) {
    const Term& term = terms_[id];
    is_random[id] = term.op == Op::uniform || term.op == Op::normal ||
                    std::ranges::any_of(term.inputs, [&](TermId input) -> bool { return is_random[input]; });
    settled_[id] = id == system.learning.id ? std::optional(0.0F) : settle(term, is_random[id]);
  }
  std::vector<TermId> open(results.size());
  std::ranges::transform(results, open.begin(), [&](const std::string& name) { return system.results.at(name).id; });
  while (!open.empty()) {
    const TermId id = open.back();
    open.pop_back();
    if (is_needed_[id]) continue;
    is_needed_[id] = true;
    for (const TermId input : inputs_of(id)) open.push_back(input);
    for (const State& state : system.states) {
      if (state.value.id == id && system.has_sequences()) open.insert(open.end(), {state.first.id, state.next.id});
      if (state.stored.id == id) open.insert(open.end(), {state.start.id, state.next.id});
    }
  }
}

std::optional<float> NeededTerms::value_of(TermId id) const {
  return terms_[id].op == Op::number ? std::optional(static_cast<float>(terms_[id].number)) : settled_[id];
}

std::optional<float> NeededTerms::settle(const Term& term, bool is_random) const {
  if (term.is_view()) return settled_[term.inputs[0]];
  if (term.op != Op::apply) return std::nullopt;
  // Any other product with 0 stays, since it passes NaN on.
  const auto switches_off = [&](TermId input) { return (is_random ? value_of(input) : settled_[input]) == 0.0F; };
  if ((term.function == Function::multiply || term.function == Function::both) &&
      std::ranges::any_of(term.inputs, switches_off))
    return 0.0F;
  std::array<float, 3> values{};
  for (std::size_t i = 0; const TermId input : term.inputs) {
    const std::optional<float> value = value_of(input);
    if (!value) return std::nullopt;
    values.at(i++) = *value;
  }
  return kernels::function_value(term.function, values[0], values[1], values[2]);
}

std::vector<TermId> NeededTerms::inputs_of(TermId id) const {
  const Term& term = terms_[id];
  if (settled_[id]) return {};
  if (term.op != Op::apply || term.function != Function::where) return term.inputs;
  const std::optional<float> condition = value_of(term.inputs[0]);
  return condition ? std::vector{term.inputs[kernels::is_raised(*condition) ? 1 : 2]} : term.inputs;
}

}  // namespace ganglion::equations
