#include "nodes/math/functions.hpp"

namespace ganglion::nodes {

const std::vector<ElementwiseFunction>& elementwise_functions() {
  using Kind = kernels::Function;
  static const std::vector<ElementwiseFunction> functions{{"negate", 1, Kind::negate},
                                                          {"+", 2, Kind::add},
                                                          {"-", 2, Kind::subtract},
                                                          {"*", 2, Kind::multiply},
                                                          {"/", 2, Kind::divide},
                                                          {"//", 2, {}, "floor(a / b)"},
                                                          {"%", 2, Kind::remainder},
                                                          {"<", 2, Kind::less},
                                                          {"<=", 2, Kind::at_most},
                                                          {">", 2, {}, "b < a"},
                                                          {">=", 2, {}, "b <= a"},
                                                          {"==", 2, Kind::equal},
                                                          {"!=", 2, Kind::unequal},
                                                          {"and", 2, Kind::both},
                                                          {"or", 2, Kind::either},
                                                          {"not", 1, Kind::inverse},
                                                          {"pow", 2, Kind::pow},
                                                          {"min", 2, Kind::min},
                                                          {"max", 2, Kind::max},
                                                          {"clamp", 3, {}, "min(max(a, b), c)"},
                                                          {"where", 3, Kind::where},
                                                          {"abs", 1, Kind::abs},
                                                          {"sqrt", 1, Kind::sqrt},
                                                          {"exp", 1, Kind::exp},
                                                          {"expm1", 1, Kind::expm1},
                                                          {"log", 1, Kind::log},
                                                          {"log1p", 1, Kind::log1p},
                                                          {"sin", 1, Kind::sin},
                                                          {"cos", 1, Kind::cos},
                                                          {"tan", 1, {}, "sin(a) / cos(a)"},
                                                          {"atan2", 2, Kind::atan2},
                                                          {"tanh", 1, Kind::tanh},
                                                          {"sigmoid", 1, Kind::sigmoid},
                                                          {"erf", 1, Kind::erf},
                                                          {"relu", 1, {}, "where(a <= 0, 0, a)"},
                                                          {"softplus", 1, {}, "max(a, 0) + log1p(exp(-abs(a)))"},
                                                          {"silu", 1, {}, "a * sigmoid(a)"},
                                                          {"gelu", 1, {}, "0.5 * a * (1 + erf(a * sqrt(0.5)))"},
                                                          {"sign", 1, Kind::sign},
                                                          {"floor", 1, Kind::floor},
                                                          {"ceil", 1, Kind::ceil},
                                                          {"round", 1, Kind::round},
                                                          {"isnan", 1, {}, "a != a"}};
  return functions;
}

}  // namespace ganglion::nodes
