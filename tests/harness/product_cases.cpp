// The cases of products of stacks, in each way that they broadcast, and of an output layer that is tied to an
// embedding.
#include <fmt/core.h>

#include "tests/harness/cases.hpp"

namespace ganglion::test {

void add_product_cases(std::vector<Case>& cases) {
  const auto stack = [](const char* name, int values, const char* shape) {
    return fmt::format(
        "{0}_values: {{type: Dense, units: {1}, activation: tanh, inputs: stem}},"
        "{0}: {{type: Reshape, shape: {2}, inputs: {0}_values}},",
        name, values, shape);
  };
  const auto add = [&](const char* name, const std::string& nodes) {
    cases.push_back({name, nodes + ", it: {type: Reshape, shape: [-1], inputs: product}", "rate: 0.0001"});
  };
  add("batched_product",
      stack("a", 24, "[2, 3, 4]") + stack("b", 40, "[2, 4, 5]") + "product: {type: MatMul, inputs: [a, b]}");
  add("batched_product_with_itself", "column: {type: Reshape, shape: [-1, 1], inputs: stem}," +
                                         stack("b", 2, "[2, 1]") +
                                         "outer: {type: MatMul, transpose: true, inputs: [b, column]},"
                                         "square: {type: MatMul, transpose: true, inputs: [outer, outer]},"
                                         "product: {type: Expression, formula: x / WIDTH, inputs: square}");
  add("batched_product_broadcast", stack("a", 24, "[2, 1, 3, 4]") + stack("b", 24, "[1, 3, 2, 4]") +
                                       "product: {type: MatMul, transpose: true, inputs: [a, b]}");
  add("batched_product_with_weights",
      stack("a", 24, "[2, 3, 4]") +
          "heads: {type: Parameter, shape: [1, 2, 4, 3], start: 0.3}, mixed: {type: MatMul, inputs: [a, heads]},"
          "shared: {type: Parameter, shape: [1, 3, 3], start: 0.2}, once: {type: MatMul, inputs: [mixed, shared]},"
          "product: {type: MatMul, inputs: [shared, once]}");
  cases.push_back({.name = "tied_embedding",
                   .nodes = "embed: {type: Embedding, symbols: 300, units: 3, inputs: codes},"
                            "bent: {type: Dense, units: 3, activation: tanh, inputs: embed},"
                            "scores: {type: MatMul, transpose: true, inputs: [bent, embed.weights]},"
                            "it: {type: Reshape, shape: [-1], inputs: scores}",
                   .network = "rate: 0.0001",
                   .sources = "codes: {type: Random, distribution: integer, high: 40, shape: [BATCH, 2]}",
                   .has_stem = false});
}

}  // namespace ganglion::test
