// The lines of a time plot: those of this run, of its validation, and of the runs before it.
#pragma once

#include "gui/observers/axes.hpp"

namespace ganglion::gui::plot {

struct Sample {
  std::int64_t first_step;
  std::int64_t last_step;
  float least;
  float most;
  double mean;

  double middle() const { return static_cast<double>(first_step + last_step) / 2; }
};

struct Curve {
  enum class Time { present, ahead, earlier };  // ahead of the state that the run has gone back to

  std::string name;
  std::vector<Sample> samples;  // never empty
  double latest;
  int colour;
  Time time;
  bool is_validation;
};

// The present's come first. Where the `steps` that are in view are still known one by one, it has a sample for each.
std::vector<Curve> curves_of(const Sight& sight, const std::optional<Axis>& steps = {});

// From the least to the greatest, and the wrong way round if there are none. A curve of another time is left out on a
// side where it would squeeze the present's.
Axis values_in_view(const std::vector<Curve>& curves, const std::optional<Axis>& steps, bool is_log);

bool has_curves(const Sight& sight);

}  // namespace ganglion::gui::plot
