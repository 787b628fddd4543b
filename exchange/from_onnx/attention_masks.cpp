#include "exchange/from_onnx/attention_masks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "exchange/from_onnx/value.hpp"

namespace ganglion::exchange {
namespace {

constexpr std::int64_t no_key = -1;

// One value of a mask, for a flag of 0 and of 1.
struct MaskValue {
  std::int64_t key = no_key;
  std::array<float, 2> by_flag{};
};

struct MaskArray {
  Shape shape;
  std::vector<MaskValue> values;

  // At a place of an array that this one is broadcast to.
  const MaskValue& at(std::int64_t place, const Shape& whole) const {
    std::int64_t own = 0;
    std::int64_t step = 1;
    for (auto size = shape.rbegin(), full = whole.rbegin(); size != shape.rend(); ++size, ++full) {
      if (*size > 1) own += place % *full * step;
      place /= *full;
      step *= *size;
    }
    return values[own];
  }
};

using MaskTerms = const std::array<float, 3>&;

float as_flag(bool truth) { return truth ? 1 : 0; }

const std::map<std::string, float (*)(MaskTerms)> mask_functions{
    {"+", [](MaskTerms x) { return x[0] + x[1]; }},
    {"-", [](MaskTerms x) { return x[0] - x[1]; }},
    {"*", [](MaskTerms x) { return x[0] * x[1]; }},
    {"negate", [](MaskTerms x) { return -x[0]; }},
    {"abs", [](MaskTerms x) { return std::abs(x[0]); }},
    {"min", [](MaskTerms x) { return std::min(x[0], x[1]); }},
    {"max", [](MaskTerms x) { return std::max(x[0], x[1]); }},
    {"where", [](MaskTerms x) { return x[0] > 0.5F ? x[1] : x[2]; }},
    {"==", [](MaskTerms x) { return as_flag(x[0] == x[1]); }},
    {"!=", [](MaskTerms x) { return as_flag(x[0] != x[1]); }},
    {"<", [](MaskTerms x) { return as_flag(x[0] < x[1]); }},
    {">", [](MaskTerms x) { return as_flag(x[0] > x[1]); }}};

// Each result is empty if it depends on anything but constants and one key's flag.
class MaskEvaluator {
 public:
  MaskEvaluator(Blueprint& blueprint, std::int64_t keys) : blueprint_(blueprint), keys_(keys) {}

  const Source& flags() const { return flags_; }

  std::optional<MaskArray> of_term(const Formula& term, const Blueprint::Part& part) {
    if (term.kind == Formula::Kind::number) {
      const float number = term.number > std::numeric_limits<float>::max() * (1 + 1e-8)
                               ? std::numeric_limits<float>::infinity()
                               : static_cast<float>(term.number);
      return MaskArray{{}, {{no_key, {number, number}}}};
    }
    if (const std::optional<std::size_t> port = port_of(term))
      return of_wire({part.inputs.at(*port), part.input_samples.at(*port)});
    if (term.kind != Formula::Kind::call || !mask_functions.contains(term.name)) return std::nullopt;
    std::vector<MaskArray> arguments;
    std::vector<Value> outlines;
    for (const Formula& argument : term.arguments) {
      std::optional<MaskArray> values = of_term(argument, part);
      if (!values) return std::nullopt;
      outlines.push_back({.shape = values->shape});
      arguments.push_back(std::move(*values));
    }
    return applied(mask_functions.at(term.name), arguments, broadcast_shape(outlines));
  }

 private:
  static std::optional<MaskArray> applied(float (*function)(MaskTerms), const std::vector<MaskArray>& arguments,
                                          const Shape& shape) {
    MaskArray result{shape, std::vector<MaskValue>(element_count(shape))};
    for (std::int64_t place = 0; MaskValue & value : result.values) {
      std::array<std::array<float, 3>, 2> terms{};
      for (std::size_t port = 0; port < arguments.size(); ++port) {
        const MaskValue& term = arguments[port].at(place, shape);
        if (term.key != no_key && value.key != no_key && term.key != value.key) return std::nullopt;
        value.key = std::max(value.key, term.key);
        terms[0].at(port) = term.by_flag[0];
        terms[1].at(port) = term.by_flag[1];
      }
      value.by_flag = {function(terms[0]), function(terms[1])};
      if (std::isnan(value.by_flag[0]) || std::isnan(value.by_flag[1])) return std::nullopt;
      ++place;
    }
    return result;
  }

  bool is_data(const std::string& wire) const {
    return std::ranges::count(blueprint_.data(), before_reshapes(blueprint_, wire), &Source::name) > 0;
  }

  // The data itself, or a test of it, such as whether a token is the one that pads.
  bool gives_flags(const Source& wire) const {
    if (element_count(wire.sample) != keys_) return false;
    const Blueprint::Part* part = blueprint_.find(wire.name);
    const std::optional<Formula> test = part != nullptr ? formula_of(*part) : std::nullopt;
    if (!test) return is_data(wire.name);
    return (test->is_call("==") || test->is_call("!=") || test->is_call(">")) && part->inputs.size() == 1 &&
           is_data(part->inputs[0]);
  }

  std::optional<MaskArray> of_flags(const std::string& wire) {
    if (!flags_.name.empty() && flags_.name != wire) return std::nullopt;
    flags_ = {wire, {keys_}};
    MaskArray flags;
    for (std::int64_t key = 0; key < keys_; ++key) flags.values.push_back({key, {0, 1}});
    return flags;
  }

  std::optional<MaskArray> of_wire(Source wire) {
    // No mask takes more, and a model must not make this search endless.
    constexpr int most_visits = 200;
    if (++visits_ > most_visits) return std::nullopt;
    wire.name = before_reshapes(blueprint_, wire.name);
    std::optional<MaskArray> result = gives_flags(wire) ? of_flags(wire.name) : of_node(wire);
    if (result) result->shape = wire.sample;
    return result;
  }

  std::optional<MaskArray> of_node(const Source& wire) {
    const Blueprint::Part* part = blueprint_.find(wire.name);
    if (part == nullptr) return std::nullopt;
    if (const std::optional<Formula> formula = formula_of(*part)) return of_term(*formula, *part);
    MaskArray result;
    if (part->type == "Parameter") {
      for (const float value : blueprint_.weights_of(wire.name).at("values").values<float>())
        result.values.push_back({no_key, {value, value}});
      return result;
    }
    std::vector<std::int64_t> places = all_places(part->type == "MatMul" ? 0 : element_count(wire.sample));
    if (!follow_move(*part, places)) return std::nullopt;
    const std::optional<MaskArray> input = of_wire({part->inputs[0], part->input_samples[0]});
    if (!input) return std::nullopt;
    for (const std::int64_t place : places) result.values.push_back(input->values[place]);
    return result;
  }

  Blueprint& blueprint_;
  std::int64_t keys_;
  Source flags_;
  int visits_ = 0;
};

// BERT lowers a hidden score by this much, after which its share is 0 in fp32.
constexpr double hiding_score = -1e4;

// `offsets` are added to the scores, which have the shape `sample`.
std::optional<Masking> masking_by(const MaskArray& offsets, const Shape& sample, const ScoreSizes& sizes,
                                  double factor) {
  const auto hides = [&](float offset) { return offset * factor <= hiding_score; };
  const auto always_hides = [&](const MaskValue& value) { return hides(value.by_flag[0]) && hides(value.by_flag[1]); };
  const MaskValue& first = offsets.at(0, sample);
  Masking masking{.is_causal = sizes.queries == sizes.keys && always_hides(offsets.at(sizes.keys - 1, sample)),
                  .flags_hide = hides(first.by_flag[1])};
  for (std::int64_t place = 0; place < sizes.count(); ++place) {
    const MaskValue& value = offsets.at(place, sample);
    const std::int64_t key = place % sizes.keys;
    bool fits = value.by_flag[0] == 0 && value.by_flag[1] == 0;
    if (masking.is_causal && key > place / sizes.keys % sizes.queries) {
      fits = always_hides(value);
    } else if (first.key != no_key) {
      fits = value.key == key && value.by_flag.at(masking.flags_hide ? 0 : 1) == 0 &&
             hides(value.by_flag.at(masking.flags_hide ? 1 : 0));
    }
    if (!fits) return std::nullopt;
  }
  return masking;
}

// What the formula adds to the scores, if its argument `kept` is those. Scores that it replaces count as 0 before.
std::optional<MaskArray> offsets_of(MaskEvaluator& evaluator, const Blueprint::Part& part, Formula formula,
                                    std::size_t kept) {
  formula.arguments[kept] = Formula{};
  if (formula.is_call("where")) {
    // A score that is replaced by 0 is neither kept nor hidden.
    const std::optional<MaskArray> filler = evaluator.of_term(formula.arguments[3 - kept], part);
    const auto is_low = [](const MaskValue& value) { return std::ranges::max(value.by_flag) < 0; };
    if (!filler || !std::ranges::all_of(filler->values, is_low)) return std::nullopt;
  }
  return evaluator.of_term(formula, part);
}

// Whether data of zeros raises the flags. `test` is null if the data holds the flags themselves.
bool zero_raises_flags(Blueprint& blueprint, const Blueprint::Part* test) {
  std::optional<Formula> formula = test != nullptr ? formula_of(*test) : std::nullopt;
  if (!formula) return false;
  for (Formula& argument : formula->arguments) {
    if (port_of(argument)) argument = {};
  }
  const std::optional<MaskArray> flag = MaskEvaluator(blueprint, 1).of_term(*formula, *test);
  return flag && flag->values[0].by_flag[0] != 0;
}

}  // namespace

std::optional<MaskedScores> as_masking(Blueprint& blueprint, const Blueprint::Part& part, const ScoreSizes& sizes,
                                       double factor) {
  const std::optional<Formula> formula = formula_of(part);
  if (!formula || (!formula->is_call("+") && !formula->is_call("where"))) return std::nullopt;
  for (std::size_t kept = formula->arguments.size() - 2; kept < formula->arguments.size(); ++kept) {
    const std::optional<std::size_t> port = port_of(formula->arguments[kept]);
    if (!port || element_count(part.input_samples.at(*port)) != sizes.count()) continue;
    MaskEvaluator evaluator(blueprint, sizes.keys);
    const std::optional<MaskArray> offsets = offsets_of(evaluator, part, *formula, kept);
    std::optional<Masking> masking =
        offsets ? masking_by(*offsets, part.input_samples[*port], sizes, factor) : std::nullopt;
    if (!masking) continue;
    if (offsets && offsets->values[0].key != no_key) masking->flags = evaluator.flags();
    return MaskedScores{*port, *masking};
  }
  return std::nullopt;
}

std::string add_length(Blueprint& blueprint, const Masking& masking) {
  const std::string code = fmt::format(
      "count = sum(mask == {}, axis=-1, keepdims=True)\n"
      "faults = sum(mask != (arange(width(mask)) {} count), axis=-1, keepdims=True)\n"
      "length = max(count, 1)\n"
      "sound = where(count > 0 and faults == 0, 1, nan)[:, None]\n",
      masking.flags_hide ? 0 : 1, masking.flags_hide ? ">=" : "<");
  const std::string mask = blueprint.add("mask", "Reshape", {masking.flags.name}, {{"shape", masking.flags.sample}});
  std::string length = blueprint.add(
      "length", "Equations", {mask},
      {{"code", code}, {"outputs", yaml::Value::list({yaml::Value::scalar("length"), yaml::Value::scalar("sound")})}});
  blueprint.part(length).input_names = {"mask"};
  const Blueprint::Part* test = blueprint.find(masking.flags.name);
  const std::string data = test != nullptr ? before_reshapes(blueprint, test->inputs[0]) : masking.flags.name;
  if (zero_raises_flags(blueprint, test) == masking.flags_hide) blueprint.data_of_ones.insert(data);
  const std::string rule = fmt::format(
      "each row of '{}' must have at least one time step that counts, and all its padding at the end", data);
  blueprint.add("mask_check", "Assert", {length + ".sound"},
                {{"message", "attention takes its mask as a length, so " + rule}});
  blueprint.warn(rule);
  return length;
}

}  // namespace ganglion::exchange
