// Element-wise operators and activations.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/text.hpp"
#include "exchange/from_onnx/element_types.hpp"
#include "exchange/from_onnx/operation.hpp"

namespace ganglion::exchange {
namespace {

using onnx::Kind;
using Arguments = const std::array<double, 3>&;

struct Arithmetic {
  const char* text;
  std::size_t inputs;
  double (*fold)(Arguments) = nullptr;  // for those that models compute shapes and weights with
  bool gives_truth = false;
};

double larger(Arguments x) { return std::isnan(x[1]) ? x[1] : std::max(x[0], x[1]); }
double smaller(Arguments x) { return std::isnan(x[1]) ? x[1] : std::min(x[0], x[1]); }

const std::map<std::string, Arithmetic> formulas{
    {"Add", {"{0} + {1}", 2, [](Arguments x) { return x[0] + x[1]; }}},
    {"Sub", {"{0} - {1}", 2, [](Arguments x) { return x[0] - x[1]; }}},
    {"Mul", {"{0} * {1}", 2, [](Arguments x) { return x[0] * x[1]; }}},
    {"Div", {"{0} / {1}", 2, [](Arguments x) { return x[0] / x[1]; }}},
    {"Pow", {"pow({0}, {1})", 2, [](Arguments x) { return std::pow(x[0], x[1]); }}},
    {"Max", {"max({0}, {1})", 2, larger}},
    {"Min", {"min({0}, {1})", 2, smaller}},
    {"Neg", {"-{0}", 1, [](Arguments x) { return -x[0]; }}},
    {"Sqrt", {"sqrt({0})", 1, [](Arguments x) { return std::sqrt(x[0]); }}},
    {"Reciprocal", {"1 / {0}", 1, [](Arguments x) { return 1 / x[0]; }}},
    {"Floor", {"floor({0})", 1, [](Arguments x) { return std::floor(x[0]); }}},
    {"Ceil", {"ceil({0})", 1, [](Arguments x) { return std::ceil(x[0]); }}},
    {"Exp", {"exp({0})", 1, [](Arguments x) { return std::exp(x[0]); }}},
    {"Where", {"where({0}, {1}, {2})", 3, [](Arguments x) { return x[0] != 0 ? x[1] : x[2]; }}},
    {"Equal", {"{0} == {1}", 2, [](Arguments x) { return x[0] == x[1] ? 1.0 : 0.0; }, true}},
    {"Less", {"{0} < {1}", 2, [](Arguments x) { return x[0] < x[1] ? 1.0 : 0.0; }, true}},
    {"Greater", {"{0} > {1}", 2, [](Arguments x) { return x[0] > x[1] ? 1.0 : 0.0; }, true}},
    {"LessOrEqual", {"{0} <= {1}", 2, [](Arguments x) { return x[0] <= x[1] ? 1.0 : 0.0; }, true}},
    {"GreaterOrEqual", {"{0} >= {1}", 2, [](Arguments x) { return x[0] >= x[1] ? 1.0 : 0.0; }, true}},
    {"Not", {"1 - {0}", 1, [](Arguments x) { return 1 - x[0]; }, true}},
    {"And", {"min({0}, {1})", 2, smaller, true}},
    {"Or", {"max({0}, {1})", 2, larger, true}},
    {"IsNaN", {"isnan({0})", 1, [](Arguments x) { return std::isnan(x[0]) ? 1.0 : 0.0; }, true}},
    {"Abs", {"abs({0})", 1, [](Arguments x) { return std::abs(x[0]); }}},
    {"Log", {"log({0})", 1, [](Arguments x) { return std::log(x[0]); }}},
    {"Sin", {"sin({0})", 1, [](Arguments x) { return std::sin(x[0]); }}},
    {"Cos", {"cos({0})", 1, [](Arguments x) { return std::cos(x[0]); }}},
    {"Tan", {"tan({0})", 1}},
    {"Sign", {"sign({0})", 1}},
    {"Round", {"round({0})", 1, [](Arguments x) { return std::nearbyint(x[0]); }}},
    {"Softsign", {"{0} / (1 + abs({0}))", 1}},
    {"HardSwish", {"{0} * clamp({0} / 6 + 0.5, 0, 1)", 1}},
    {"Mish", {"{0} * tanh(relu({0}) + log(1 + exp(-abs({0}))))", 1}},
    {"PRelu", {"where({0} < 0, {1} * {0}, {0})", 2}}};

// A double holds the result of one operation closely enough that rounding it gives what the model's type would.
Value fold(const std::string& name, const Arithmetic& formula, std::vector<Value> values) {
  const Shape shape = broadcast_shape(values);
  const Value like =
      formula.gives_truth ? Value{.kind = Kind::truth, .type = ElementType::u8} : values[values.size() == 3 ? 1 : 0];
  // Such a number means "to the end" in a slice, and may be handed on.
  const bool takes_inexact = like.kind != Kind::whole || name == "Min" || name == "Max" || name == "Where";
  for (Value& value : values) value = expanded(value, shape);
  std::vector<double> results(element_count(shape));
  for (std::size_t index = 0; index < results.size(); ++index) {
    std::array<double, 3> arguments{};
    for (std::size_t port = 0; port < values.size(); ++port) arguments.at(port) = (*values[port].constant)[index];
    const double result = formula.fold(arguments);
    for (const double argument : arguments) {
      if (!takes_inexact && std::abs(result) < exact_integers) require_exact(argument);
    }
    results[index] = stored_as(like.type, result);
  }
  Value result = like.with(shape, std::move(results));
  result.initializer = std::max(values.front().initializer, values.back().initializer);
  return result;
}

Value apply(Blueprint& blueprint, const std::string& name, const std::vector<Value>& values) {
  const Arithmetic& formula = formulas.at(name);
  if (values.size() != formula.inputs) refuse("it takes {} inputs, not {}", formula.inputs, values.size());
  const auto is_constant = [](const Value& value) { return value.constant != nullptr; };
  if (formula.fold != nullptr && std::ranges::all_of(values, is_constant)) return fold(name, formula, values);
  // The type of the result is that of the first value.
  const Kind kind = formula.gives_truth ? Kind::truth : values[name == "Where" ? 1 : 0].kind;
  if (kind == Kind::whole) refuse("it computes with whole numbers, and Ganglion with floats");
  Value result = combined(blueprint, folded(name), formula.text, values);
  result.kind = kind;
  return result;
}

Value chain(const Operation& operation, const std::string& name) {
  Value total = operation.input(0);
  for (std::size_t port = 1; port < operation.inputs.size(); ++port)
    total = apply(operation.blueprint, name, {total, operation.input(port)});
  return total;
}

Value activated(const Operation& operation, const std::string& name, double slope = 0) {
  const Value& input = operation.wire(0);
  return input.from(operation.blueprint.activated(input.source, name, input.has_one_reader, slope), input.shape);
}

// A formula of the input, {0}, and of two numbers.
Value shaped(const Operation& operation, const std::string& formula, double first, double second = 0) {
  return combined(operation.blueprint, folded(operation.node.type), formula,
                  {operation.wire(0), Value::of({}, {first}), Value::of({}, {second})});
}

// A formula's % rounds the quotient, so that 1 % 0.1 is 0 and not nearly 0.1. This is a long division in steps of 12
// bits, whose products with the two halves of the divisor are exact. The last step makes up for a quotient rounded up.
Value exact_remainder(Blueprint& blueprint, const Value& dividend, const Value& divisor) {
  // One of the two may be a constant, which `where` spreads over the other.
  const Value whole = combined(blueprint, "divisor", "where({0}, abs({1}), abs({1}))", {dividend, divisor});
  const Value high = combined(blueprint, "divisor_high", without_last_bits(12), {whole});
  Value rest = combined(blueprint, "rest", "where({1}, abs({0}), abs({0}))", {dividend, whole});
  for (const int bits : {120, 108, 96, 84, 72, 60, 48, 36, 24, 12, 0, 0}) {
    const std::string part = fmt::format("floor({{0}} / {{1}} / {0}) * {0}", number_text(std::ldexp(1, bits)));
    rest = combined(blueprint, "rest", fmt::format("{{0}} - {0} * {{2}} - {0} * ({{1}} - {{2}})", part),
                    {rest, whole, high});
  }
  return combined(blueprint, "fmod", "where(abs({0}) < {1}, {0}, sign({0}) * {2})", {dividend, whole, rest});
}

// The result has the dividend's sign with `fmod`, and else the divisor's.
Value mod(const Operation& operation) {
  const bool is_fmod = operation.integer("fmod", 0) != 0;
  const Value& dividend = operation.input(0);
  const Value& divisor = operation.input(1);
  if (dividend.constant && divisor.constant) {
    const auto truncated = [](Arguments x) { return std::fmod(x[0], x[1]); };
    const auto floored = [](Arguments x) {
      const double rest = std::fmod(x[0], x[1]);
      return rest * x[1] < 0 ? rest + x[1] : rest;
    };
    return fold("Mod", {"", 2, is_fmod ? +truncated : +floored}, {dividend, divisor});
  }
  operation.wire(dividend.constant ? 1 : 0);
  const Value rest = exact_remainder(operation.blueprint, dividend, divisor);
  return is_fmod ? rest
                 : combined(operation.blueprint, "mod", "where(sign({0}) * {1} < 0, {0} + {1}, {0})", {rest, divisor});
}

// A bound that is left out is the largest float.
Value clip(const Operation& operation) {
  constexpr double largest = std::numeric_limits<float>::max();
  const auto bound = [&](std::size_t port, const char* attribute, double fallback) {
    return operation.has_input(port) ? operation.input(port) : Value::of({}, {operation.number(attribute, fallback)});
  };
  return combined(operation.blueprint, "clip", "clamp({0}, {1}, {2})",
                  {operation.wire(0), bound(1, "min", -largest), bound(2, "max", largest)});
}

// gelu(y) is y (1 + erf(y / sqrt 2)) / 2. Near zero that loses its digits, and a series has them. Beyond 5, erf is 1.
Value erf(const Operation& operation) {
  const Value wider = shaped(operation, "clamp({0}, -5, 5) * {1}", std::sqrt(2.0));
  const Value bent = wider.from(operation.blueprint.activated(wider.source, "gelu", false), wider.shape);
  return combined(operation.blueprint, "erf",
                  "where(abs({0}) < 0.05, {0} * (0.7978846 - 0.1329808 * {0} * {0}), "
                  "2 * {1} / where(abs({0}) < 0.05, 1, {0}) - 1)",
                  {wider, bent});
}

bool takes_as_bias(Blueprint& blueprint, const Value& sum, const Value& bias) {
  if (sum.constant || !sum.has_one_reader || !bias.constant || bias.rank() > sum.rank() || sum.rank() == 0)
    return false;
  // A mask is no weight.
  if (std::ranges::any_of(*bias.constant, [](double value) { return std::isinf(value); })) return false;
  const std::int64_t units = sum.source.sample.back();
  const yaml::Value* settings = blueprint.settings_of(sum.source.name, "Dense");
  return settings != nullptr && settings->find("use_bias") != nullptr && settings->find("activation") == nullptr &&
         sum.shape.back() == units && bias.size() == units && (bias.rank() == 0 || bias.shape.back() == units);
}

}  // namespace

Value added(Blueprint& blueprint, const Value& first, const Value& second) {
  const Value& sum = first.constant ? second : first;
  const Value& bias = first.constant ? first : second;
  if (!takes_as_bias(blueprint, sum, bias)) return apply(blueprint, "Add", {first, second});
  blueprint.part(sum.source.name).settings.erase("use_bias");
  blueprint.give(sum.source.name, "bias", {bias.size()}, *bias.constant);
  return sum;
}

Translators arithmetic_operators() {
  using Op = const Operation&;
  const char* const elu = "relu({0}) + {1} * (exp(min({0}, 0)) - 1)";
  Translators all{
      {"Add", single([](Op op) { return added(op.blueprint, op.input(0), op.input(1)); })},
      {"Sum", single([](Op op) { return chain(op, "Add"); })},
      {"Max", single([](Op op) { return chain(op, "Max"); })},
      {"Min", single([](Op op) { return chain(op, "Min"); })},
      {"Mean", single([](Op op) {
         return apply(op.blueprint, "Div", {chain(op, "Add"), Value::of({}, {static_cast<double>(op.inputs.size())})});
       })},
      {"Mod", single(mod)},
      {"Clip", single(clip)},
      {"Erf", single(erf)},
      {"LeakyRelu", single([](Op op) {
         const double slope = op.number("alpha", 0.01);
         return slope >= 0 ? activated(op, "leaky_relu", slope) : shaped(op, formulas.at("PRelu").text, slope);
       })},
      {"Elu", single([=](Op op) {
         return op.number("alpha", 1) == 1 ? activated(op, "elu") : shaped(op, elu, op.number("alpha", 1));
       })},
      {"Selu", single([=](Op op) {
         return shaped(op, fmt::format("{{2}} * ({})", elu), op.number("alpha", 1.6732632),
                       op.number("gamma", 1.050701));
       })},
      {"Celu", single([](Op op) {
         return shaped(op, "relu({0}) + {1} * (exp(min({0}, 0) / {1}) - 1)", op.number("alpha", 1));
       })},
      {"HardSigmoid", single([](Op op) {
         return shaped(op, "clamp({1} * {0} + {2}, 0, 1)", op.number("alpha", 0.2), op.number("beta", 0.5));
       })},
      {"ThresholdedRelu", single([](Op op) { return shaped(op, "where({0} > {1}, {0}, 0)", op.number("alpha", 1)); })},
      {"Swish", single([](Op op) { return shaped(op, "{0} * sigmoid({1} * {0})", op.number("alpha", 1)); })},
      {"Gelu", single([](Op op) {
         return op.text("approximate", "none") == "none"
                    ? activated(op, "gelu")
                    : shaped(op, "0.5 * {0} * (1 + tanh({1} * ({0} + {2} * {0} * {0} * {0})))", 0.7978846, 0.044715);
       })}};
  for (const char* name : {"Relu", "Sigmoid", "Tanh", "Softplus"})
    all[name] = single([name](Op op) { return activated(op, folded(name)); });
  for (const auto& [name, formula] : formulas)
    all.try_emplace(name, single([](Op op) { return apply(op.blueprint, op.node.type, op.all_inputs()); }));
  return all;
}

}  // namespace ganglion::exchange
