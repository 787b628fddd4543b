#include "exchange/from_onnx/moves.hpp"

#include <numeric>

namespace ganglion::exchange {
namespace {

void follow_transpose(const Shape& sample, const yaml::Value& axes, std::vector<std::int64_t>& places) {
  std::vector<std::pair<std::int64_t, std::int64_t>> lengths_and_steps;  // from the last axis of the output on
  for (auto item = axes.items.rbegin(); item != axes.items.rend(); ++item) {
    const auto own = sample.begin() + std::stoi(item->text);
    lengths_and_steps.emplace_back(*own, element_count({own + 1, sample.end()}));
  }
  for (std::int64_t& place : places) {
    std::int64_t rest = std::exchange(place, 0);
    for (const auto& [length, step] : lengths_and_steps) {
      place += rest % length * step;
      rest /= length;
    }
  }
}

}  // namespace

bool follow_move(const Blueprint::Part& part, std::vector<std::int64_t>& places) {
  if (part.type == "Reshape") return true;
  if (part.input_samples.size() != 1) return false;
  const Shape& sample = part.input_samples[0];
  if (part.type == "Transpose") {
    follow_transpose(sample, *part.settings.find("axes"), places);
  } else if (part.type == "LastStep") {
    for (std::int64_t& place : places) place += element_count(sample) - sample.back();
  } else if (part.type == "Slice") {
    // It takes channels of an image, and otherwise a part of each row.
    const bool is_image = sample.size() == 3;
    const std::int64_t unit = is_image ? sample[1] * sample[2] : 1;
    const std::int64_t row = is_image ? element_count(sample) : sample.back();
    const std::int64_t first = unit * std::stoll(part.settings.find("start")->text);
    const std::int64_t count = unit * std::stoll(part.settings.find("end")->text) - first;
    for (std::int64_t& place : places) place = place / count * row + first + place % count;
  } else {
    return false;
  }
  return true;
}

std::vector<std::int64_t> all_places(std::int64_t count) {
  std::vector<std::int64_t> places(count);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

std::string before_reshapes(const Blueprint& blueprint, std::string wire) {
  while (blueprint.settings_of(wire, "Reshape") != nullptr) wire = blueprint.find(wire)->inputs[0];
  return wire;
}

std::optional<Formula> formula_of(const Blueprint::Part& part) {
  if (part.type != "Expression") return std::nullopt;
  return parse_formula(part.settings.find("formula")->text);
}

std::optional<std::size_t> port_of(const Formula& term) {
  for (std::size_t port = 0; const char* name : {"x", "y", "z"}) {
    if (term.is_name(name)) return port;
    ++port;
  }
  return std::nullopt;
}

std::optional<double> factor_of(const Formula& formula) {
  if (!formula.is_call("*") && !formula.is_call("/")) return std::nullopt;
  const bool comes_first = formula.is_call("*") && formula.arguments[0].kind == Formula::Kind::number;
  const Formula& number = formula.arguments[comes_first ? 0 : 1];
  if (number.kind != Formula::Kind::number || !formula.arguments[comes_first ? 1 : 0].is_name("x") ||
      number.number < 1e-6 || number.number > 1e6)
    return std::nullopt;
  return formula.is_call("*") ? number.number : 1 / number.number;
}

}  // namespace ganglion::exchange
