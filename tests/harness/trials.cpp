#include <fmt/core.h>

#include <regex>

#include "tests/harness/cases.hpp"

namespace ganglion::test {

std::string Trial::project(const std::string& precision) const {
  const std::string stem = "stem: {type: Dense, units: WIDTH, activation: tanh, inputs: data}, ";
  const std::string head =
      ", head: {type: Dense, units: 3, inputs: it}, loss: {type: Loss, inputs: [head, data.targets]}";
  // Too few rows for three steps, so that every run wraps around and reshuffles.
  const std::string text = fmt::format(
      "seed: 7\nsteps: 6\nprecision: {}\nnodes: {{data: {{type: Dataset, random_rows: {}, batch: BATCH, {}}}, {}\n"
      "  net: {{type: Network, {}, nodes: {{{}{}{}}}}}}}\n",
      precision, 2 * size.batch + 1, subject.data, subject.sources.empty() ? "" : subject.sources + ",",
      subject.network, subject.has_stem ? stem : "", subject.nodes,
      subject.nodes.find("loss:") == std::string::npos ? head : "");
  const std::string with_batch = std::regex_replace(text, std::regex("BATCH"), std::to_string(size.batch));
  return std::regex_replace(with_batch, std::regex("WIDTH"), std::to_string(size.width));
}

std::string Trial::name() const { return fmt::format("{}_{}x{}", subject.name, size.batch, size.width); }

std::vector<Trial> trials_at(const std::vector<Size>& sizes) {
  std::vector<Trial> trials;
  for (const Case& subject : all_cases()) {
    for (const Size size : sizes) trials.push_back({subject, size});
  }
  return trials;
}

std::vector<Trial> trials_at_every_size() {
  return trials_at({{1, 1}, {1, 33}, {1, 1025}, {3, 1}, {3, 33}, {3, 1025}, {129, 1}, {129, 33}, {129, 1025}});
}

}  // namespace ganglion::test
