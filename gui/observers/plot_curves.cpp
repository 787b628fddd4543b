#include "gui/observers/plot_curves.hpp"

#include <fmt/format.h>

#include <cmath>

namespace ganglion::gui::plot {
namespace {

std::vector<Sample> samples_of(const live::History& history, int curve, const Properties& options,
                               const std::optional<Axis>& steps) {
  std::vector<Sample> samples;
  const std::span<const float> rows = history.recent(options.has("last") ? options.integer("last") : history.steps());
  const std::int64_t count = std::ssize(rows) / history.width();
  const std::int64_t first_recent = history.last_step() - count + 1;
  if (options.has("last") || (steps && steps->low >= static_cast<double>(first_recent - 1))) {
    for (std::int64_t row = 0; row < count; ++row) {
      const float value = rows[row * history.width() + curve];
      samples.push_back({first_recent + row, first_recent + row, value, value, value});
    }
    return samples;
  }
  for (std::int64_t index = 0; index < history.stretches(); ++index) {
    const live::History::Stretch& stretch = history.stretch(index, curve);
    const std::int64_t first = history.first_step() + index * history.stretch_length();
    const std::int64_t last = std::min(first + history.stretch_length() - 1, history.last_step());
    samples.push_back({first, last, stretch.least, stretch.most, stretch.sum / static_cast<double>(last - first + 1)});
  }
  return samples;
}

std::vector<Sample> validation_samples(const live::Validations* validations, const std::string& address,
                                       std::int64_t first_step) {
  std::vector<Sample> samples;
  if (validations == nullptr || !validations->contains(address)) return samples;
  for (const auto& [step, value] : validations->at(address)) {
    if (step >= first_step)
      samples.push_back({step, step, static_cast<float>(value), static_cast<float>(value), value});
  }
  return samples;
}

// With colours from 0.
std::vector<Curve> curves_of_a_run(const Observer& observer, const std::map<std::string, live::History>& histories,
                                   const live::Validations* validations, Curve::Time time,
                                   const std::optional<Axis>& steps) {
  std::vector<Curve> curves;
  std::vector<Curve> validated;
  const std::vector<std::string> labels = observer.history_labels();
  auto label = labels.begin();
  for (const std::string& address : observer.history_names()) {
    const std::string& name = *label++;
    const auto found = histories.find(address);
    if (found == histories.end() || found->second.steps() == 0) continue;
    const live::History& history = found->second;
    for (int curve = 0; curve < std::min(history.curves(), observer.options.integer("values")); ++curve) {
      curves.push_back({history.width() == 1 ? name : fmt::format("{}[{}]", name, curve),
                        samples_of(history, curve, observer.options, steps), history.recent(1)[curve], 0, time, false});
    }
    const std::int64_t first_step = observer.options.has("last") ? curves.back().samples.front().first_step : 0;
    if (const std::vector<Sample> samples = validation_samples(validations, address, first_step); !samples.empty())
      validated.push_back(
          {labels.size() == 1 ? "validation" : name + " validation", samples, samples.back().mean, 0, time, true});
  }
  curves.insert(curves.end(), validated.begin(), validated.end());
  for (int index = 0; index < std::ssize(curves); ++index) curves[index].colour = index;
  return curves;
}

void widen_to_curve(Axis& values, const Curve& curve, const std::optional<Axis>& steps) {
  const bool has_band = curve.time == Curve::Time::present;
  for (const Sample& sample : curve.samples) {
    const auto first = static_cast<double>(sample.first_step);
    if (steps && (static_cast<double>(sample.last_step) < steps->low || first > steps->high + 1)) continue;
    for (const double value : {has_band ? sample.least : sample.mean, has_band ? sample.most : sample.mean}) {
      if (std::isfinite(value) && (value > 0 || !values.is_log))
        values = {std::min(values.low, value), std::max(values.high, value), values.is_log};
    }
  }
}

}  // namespace

Axis values_in_view(const std::vector<Curve>& curves, const std::optional<Axis>& steps, bool is_log) {
  const Axis none{INFINITY, -INFINITY, is_log};
  Axis values = none;
  for (const Curve& curve : curves) {
    if (curve.time == Curve::Time::present) widen_to_curve(values, curve, steps);
  }
  // By the values' size and not their spread, so that a run's flat start still shows where the others went.
  const double size = values.low > values.high ? 0 : std::max(std::abs(values.low), std::abs(values.high));
  const double reach = size == 0 ? INFINITY : size * (is_log ? 100 : 5);
  for (const Curve& curve : curves) {
    if (curve.time == Curve::Time::present) continue;
    Axis other = none;
    widen_to_curve(other, curve, steps);
    if (other.low >= -reach) values.low = std::min(values.low, other.low);
    if (other.high <= reach) values.high = std::max(values.high, other.high);
  }
  return values;
}

std::vector<Curve> curves_of(const Sight& sight, const std::optional<Axis>& steps) {
  const live::Snapshot& now = *sight.snapshot;
  std::vector<Curve> curves =
      curves_of_a_run(sight.observer, now.histories, now.validations.get(), Curve::Time::present, steps);
  // The latest steps of other runs lie elsewhere.
  if (sight.options().has("last")) return curves;
  const auto of = [&](const live::Curves& run, Curve::Time time) {
    return curves_of_a_run(sight.observer, run.histories, run.validations.get(), time, steps);
  };
  // From the end of the palette, so that a run keeps its colour while the present's curves come and go.
  int colour = 7;
  for (const live::EarlierRun& run : now.earlier_runs) {
    std::vector<Curve> earlier = of(*run.curves, Curve::Time::earlier);
    const bool has_one_block = std::ranges::count(earlier, false, &Curve::is_validation) == 1;
    for (Curve& curve : earlier) {
      curve.name = has_one_block && !curve.is_validation ? run.label : run.label + ": " + curve.name;
      curve.colour = colour;
      curves.push_back(std::move(curve));
    }
    --colour;
  }
  if (!now.timeline.ahead) return curves;
  for (Curve& curve : of(*now.timeline.ahead, Curve::Time::ahead)) curves.push_back(std::move(curve));
  return curves;
}

bool has_curves(const Sight& sight) { return sight.observer.kind->name == "plot" && !curves_of(sight).empty(); }

}  // namespace ganglion::gui::plot
