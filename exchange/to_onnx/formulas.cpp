#include <cmath>
#include <numbers>

#include "exchange/to_onnx/writer.hpp"
#include "formats/formula.hpp"

namespace ganglion::exchange {
namespace {

const std::map<std::string, std::string> operators{
    {"negate", "Neg"}, {"+", "Add"},           {"-", "Sub"},     {"*", "Mul"},     {"/", "Div"},
    {"pow", "Pow"},    {"min", "Min"},         {"max", "Max"},   {"abs", "Abs"},   {"sqrt", "Sqrt"},
    {"exp", "Exp"},    {"log", "Log"},         {"sin", "Sin"},   {"cos", "Cos"},   {"tan", "Tan"},
    {"tanh", "Tanh"},  {"sigmoid", "Sigmoid"}, {"relu", "Relu"}, {"sign", "Sign"}, {"floor", "Floor"},
    {"ceil", "Ceil"},  {"round", "Round"},     {"erf", "Erf"},   {"atan", "Atan"}, {"softplus", "Softplus"}};

const std::map<std::string, std::string> comparisons{{"<", "Less"},    {"<=", "LessOrEqual"},
                                                     {">", "Greater"}, {">=", "GreaterOrEqual"},
                                                     {"==", "Equal"},  {"isnan", "IsNaN"}};

// Of the arguments a, b and c.
const std::map<std::string, std::string> derived{
    {"//", "floor(a / b)"},
    {"%", "where(c * b < 0, c + b, c)"},  // c is the exact remainder, with the sign of a
    // ONNX has neither, and these forms keep their precision near 0.
    {"expm1", "where(abs(a) < 1, tanh(a / 2) * (exp(a) + 1), exp(a) - 1)"},
    {"log1p", "where(abs(a) < 0.02, a * (1 - a * (1 / 2 - a * (1 / 3 - a / 4))), log(1 + a))"},
    {"silu", "a * sigmoid(a)"},
    {"gelu", "0.5 * a * (1 + erf(a * sqrt(0.5)))"},
    {"!=", "1 - (a == b)"},
    {"and", "(a > 0.5) * (b > 0.5)"},
    {"or", "max(a > 0.5, b > 0.5)"},
    {"not", "1 - (a > 0.5)"},
    {"clamp", "min(max(a, b), c)"},
    {"atan2", "where(b == 0, sign(a) * pi / 2, atan(a / b) + (b < 0) * where(a < 0, -pi, pi))"}};

std::string add_tree(GraphWriter& writer, const Formula& formula, const std::map<std::string, std::string>& names) {
  const std::string& name = formula.name;
  if (formula.kind == Formula::Kind::number) return writer.number(formula.number);
  if (formula.kind == Formula::Kind::name) {
    if (names.contains(name)) return names.at(name);
    return writer.number(name == "pi" ? std::numbers::pi : name == "learning" ? 0 : std::nan(""));
  }
  Names arguments;
  for (const Formula& argument : formula.arguments) arguments.push_back(add_tree(writer, argument, names));
  return add_function(writer, name, std::move(arguments));
}

}  // namespace

std::string add_function(GraphWriter& writer, const std::string& name, Names arguments) {
  if (operators.contains(name)) return writer.add(operators.at(name), arguments);
  if (comparisons.contains(name)) return writer.cast(writer.add(comparisons.at(name), arguments), onnx::Kind::real);
  if (name == "where")
    return writer.add("Where", {writer.add("Greater", {arguments[0], writer.number(0.5)}), arguments[1], arguments[2]});
  if (name == "%") arguments.push_back(writer.add("Mod", arguments, {{"fmod", std::int64_t{1}}}));
  arguments.resize(3);
  return add_formula(writer, derived.at(name), {{"a", arguments[0]}, {"b", arguments[1]}, {"c", arguments[2]}});
}

std::string add_formula(GraphWriter& writer, const std::string& formula,
                        const std::map<std::string, std::string>& names) {
  return add_tree(writer, parse_formula(formula), names);
}

}  // namespace ganglion::exchange
