#include "exchange/to_nir/ranges.hpp"

namespace ganglion::exchange::to_nir {
namespace {

using equations::Function;
using equations::Op;
using equations::Term;

Range exactly(double value) { return std::isfinite(value) ? Range{value, value, value == std::floor(value)} : Range{}; }

Range either_of(const Range& a, const Range& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), a.is_whole && b.is_whole};
}

Range truth_of(bool always, bool never) { return {always ? 1.0 : 0.0, never ? 0.0 : 1.0, true}; }

Range product_of(const Range& a, const Range& b) {
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [low, high] =
      std::minmax({times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
  return {low, high, a.is_whole && b.is_whole};
}

Range applied_range(Function function, const std::vector<Range>& x) {
  const Range& a = x.front();
  const Range& b = x.back();
  const bool is_whole = a.is_whole && b.is_whole;
  switch (function) {
    case Function::identity: return a;
    case Function::negate: return {-a.high, -a.low, is_whole};
    case Function::add: return {a.low + b.low, a.high + b.high, is_whole};
    case Function::subtract: return {a.low - b.high, a.high - b.low, is_whole};
    case Function::multiply: return product_of(a, b);
    case Function::min: return {std::min(a.low, b.low), std::min(a.high, b.high), is_whole};
    case Function::max: return {std::max(a.low, b.low), std::max(a.high, b.high), is_whole};
    case Function::where: return a.low > 0.5 ? x[1] : a.high <= 0.5 ? b : either_of(x[1], b);
    case Function::less: return truth_of(a.high < b.low, a.low >= b.high);
    case Function::at_most: return truth_of(a.high <= b.low, a.low > b.high);
    case Function::spike: return truth_of(a.low > 0, a.high <= 0);
    case Function::equal: return truth_of(a == b && a.low == a.high, a.high < b.low || a.low > b.high);
    case Function::unequal: return truth_of(a.high < b.low || a.low > b.high, a == b && a.low == a.high);
    case Function::both:
    case Function::either:
    case Function::inverse: return truth_of(false, false);
    default: return {};
  }
}

void propagate(const equations::Terms& terms, std::vector<Range>& ranges) {
  for (equations::TermId id = 0; id < terms.size(); ++id) {
    const Term& term = terms[id];
    std::vector<Range> inputs;
    for (const equations::TermId input : term.inputs) inputs.push_back(ranges[input]);
    if (term.op == Op::number) ranges[id] = exactly(term.number);
    if (term.is_view()) ranges[id] = inputs[0];
    if (term.op == Op::apply) ranges[id] = applied_range(term.function, inputs);
  }
}

}  // namespace

std::vector<Range> ranges_of(const equations::System& system, const Constants& constants) {
  std::vector<Range> ranges(system.terms.size());
  for (const auto& [id, pattern] : constants) {
    ranges[id] = exactly(pattern[0]);
    for (const double value : pattern.values) ranges[id] = either_of(ranges[id], exactly(value));
  }
  propagate(system.terms, ranges);
  for (const equations::State& state : system.states) ranges[variable_of(system, state)] = ranges[state.start.id];
  // A bound that still moves after a few time steps is given up, so the search ends.
  constexpr int patience = 4;
  bool has_grown = true;
  for (int round = 0; std::exchange(has_grown, false); ++round) {
    propagate(system.terms, ranges);
    for (const equations::State& state : system.states) {
      Range& range = ranges[variable_of(system, state)];
      Range wider = either_of(range, ranges[state.next.id]);
      if (round >= patience && wider.low < range.low) wider.low = Range{}.low;
      if (round >= patience && wider.high > range.high) wider.high = Range{}.high;
      has_grown = std::exchange(range, wider) != wider || has_grown;
    }
  }
  return ranges;
}

}  // namespace ganglion::exchange::to_nir
