#include "runner/sweep/outcome.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/error.hpp"

namespace ganglion::runner {
namespace {

using nlohmann::json;

// JSON has null for what is not finite.
double real_of(const json& value) { return value.is_null() ? std::nan("") : value.get<double>(); }

Outcome outcome_of(const json& entry) {
  const auto steps = entry.at("curve_steps").get<std::array<std::int64_t, 3>>();
  Outcome outcome{.member = entry.at("member"),
                  .seed = entry.at("seed"),
                  .steps = entry.at("steps"),
                  .curve = {steps[0], steps[1], steps[2], {}, entry.at("counts")},
                  .report_json = entry.at("report"),
                  .blocks_text = entry.at("blocks"),
                  .failure = entry.at("failure"),
                  .is_validated = entry.value("is_validated", false),
                  .is_tested = entry.at("is_tested"),
                  .is_final = entry.at("is_final")};
  for (const json& sum : entry.at("sums")) outcome.curve.sums.push_back(real_of(sum));
  if (outcome.curve.sums.size() != outcome.curve.counts.size()) refuse("its curve is damaged");
  for (const json& figure : entry.at("figures")) outcome.figures.emplace_back(figure.at(0), real_of(figure.at(1)));
  if (!entry.at("metric").is_null()) outcome.metric = entry.at("metric").get<double>();
  return outcome;
}

}  // namespace

void Curve::add(std::int64_t first, const Array& rows) {
  constexpr std::int64_t most_stretches = 200;
  const std::int64_t length = (last_step - first_step + most_stretches - 1) / most_stretches;
  const std::int64_t width = rows.shape[1];
  for (std::int64_t row = std::max<std::int64_t>(0, steps_done + 1 - first); row < rows.shape[0]; ++row) {
    if (counts.empty() || counts.back() == length) {
      sums.push_back(0);
      counts.push_back(0);
    }
    const std::span<const float> values = rows.values<float>().subspan(row * width, width);
    sums.back() += std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(width);
    ++counts.back();
    steps_done = first + row;
  }
}

std::vector<std::pair<double, double>> Curve::points() const {
  std::vector<std::pair<double, double>> all;
  std::int64_t step = first_step;
  for (std::size_t index = 0; index < sums.size(); ++index)
    all.emplace_back(step += counts[index], sums[index] / static_cast<double>(counts[index]));
  return all;
}

std::optional<double> Curve::recent_mean() const {
  if (sums.empty()) return std::nullopt;
  const std::ptrdiff_t recent = (std::ssize(sums) + 19) / 20;
  return std::accumulate(sums.end() - recent, sums.end(), 0.0) /
         std::accumulate(counts.end() - recent, counts.end(), 0.0);
}

std::string to_json_text(const std::vector<Outcome>& outcomes) {
  json all = json::array();
  for (const Outcome& each : outcomes) {
    json figures = json::array();
    for (const auto& [title, value] : each.figures) figures.push_back(json::array({title, value}));
    const Curve& curve = each.curve;
    all.push_back({{"member", each.member},
                   {"seed", each.seed},
                   {"steps", each.steps},
                   {"curve_steps", {curve.first_step, curve.last_step, curve.steps_done}},
                   {"sums", curve.sums},
                   {"counts", curve.counts},
                   {"metric", each.metric.value_or(std::nan(""))},
                   {"figures", figures},
                   {"report", each.report_json},
                   {"blocks", each.blocks_text},
                   {"failure", each.failure},
                   {"is_validated", each.is_validated},
                   {"is_tested", each.is_tested},
                   {"is_final", each.is_final}});
  }
  return all.dump(-1, ' ', false, json::error_handler_t::replace);
}

std::vector<Outcome> parse_outcomes(const std::string& text) {
  std::vector<Outcome> outcomes;
  try {
    for (const json& entry : json::parse(text)) outcomes.push_back(outcome_of(entry));
  } catch (const json::exception&) {
    refuse("it is damaged");
  }
  return outcomes;
}

}  // namespace ganglion::runner
