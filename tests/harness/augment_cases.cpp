#include "tests/harness/cases.hpp"

namespace ganglion::test {

void add_augment_cases(std::vector<Case>& cases) {
  const std::string planes = "planes: {type: Convolution, filters: WIDTH, size: 1, activation: tanh, inputs: seen},";
  const auto add = [&](const char* name, const char* before, const char* inside, const char* network) {
    cases.push_back({.name = name,
                     .nodes = planes + "it: {type: Augment, " + inside + ", inputs: planes}",
                     .network = network,
                     .data = "shape: [2, 5, 4], random_targets: [3]",
                     .sources = std::string("seen: {type: Augment, ") + before + ", inputs: data}",
                     .has_stem = false});
  };
  add("augment_images", "shift: 1, flip: true, rotate: 20, zoom: 0.2, shear: 10", "shift: 2, flip: true, noise: 0.1",
      "rate: 0.0001");
  add("augment_in_a_window", "noise: 0.1", "shift: 1, flip: true", "rate: 0.0001, window: 2");
  cases.push_back({"augment_vectors", "it: {type: Augment, noise: 0.2, inputs: stem}"});
  cases.push_back(
      {"stack",
       "it: {type: Stack, count: 3, inputs: {x: stem, side: data}, nodes: {"
       "both: {type: Join, inputs: [x, side]}, v: {type: Dense, units: 5, activation: tanh, inputs: both}}}"});
}

}  // namespace ganglion::test
