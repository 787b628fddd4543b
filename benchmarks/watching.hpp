// What the benchmarks of the editor share.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "live/live_run.hpp"

namespace ganglion::benchmarks {

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

inline double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values[std::lround(share * static_cast<double>(values.size() - 1))];
}

struct Watched {
  std::string kind;
  std::string block;
};

inline void watch_as(live::Watch& watch, const Watched& watched) {
  if (watched.kind == "plot" || watched.kind == "raster") {
    watch.histories[watched.block] = watched.kind == "plot" ? 4 : 64;  // the editor's defaults
  } else {
    watch.blocks.insert(watched.block);
  }
}

// The main function of a benchmark that takes a device and projects.
inline int measure_projects(const std::vector<std::string>& words,
                            void (*measure)(const std::filesystem::path&, DeviceKind)) {
  try {
    const std::string device = words.size() > 2 ? words[1] : "";
    if (device != "cpu" && device != "cuda") refuse("usage: {} cpu|cuda PROJECT...", words.at(0));
    for (std::size_t index = 2; index < words.size(); ++index)
      measure(words[index], device == "cpu" ? DeviceKind::cpu : DeviceKind::cuda);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

// The loss, the first layer's weights and output, and the last layer's output, weights and gradient.
inline std::vector<Watched> six_observers(const Model& model) {
  std::vector<std::string> layers;
  std::string loss;
  for (const NodeId id : model.running_order()) {
    if (model.nodes[id].gradient.has_trained_weights) layers.push_back(model.graph.nodes[id].address);
    if (model.nodes[id].measures.objective) loss = model.blocks[model.nodes[id].measures.objective.id()].address;
  }
  if (layers.empty() || loss.empty()) refuse("the project must have a network that learns");
  const auto first_of = [&](const std::string& layer, Role role) {
    return std::ranges::find_if(
               model.blocks,
               [&](const Block& block) { return block.role == role && block.address.starts_with(layer + "."); })
        ->address;
  };
  return {{"plot", loss},
          {"image", first_of(layers.front(), Role::weight)},
          {"image", layers.front() + ".output"},
          {"raster", layers.back() + ".output"},
          {"matrix", first_of(layers.back(), Role::weight)},
          {"histogram", first_of(layers.back(), Role::delta)}};
}

// Runs without and with the observers in turn, and prints a row. `pass_time` does a front's work for some seconds.
inline void compare(const std::string& name, live::Run& run, const std::function<void(bool)>& set_observed,
                    const std::function<int(double)>& pass_time, int rounds) {
  constexpr double seconds = 1.5;
  std::vector<double> bare;
  std::vector<double> ratios;
  std::vector<double> frames;
  double slowest_pause = 0;
  run.send(live::order::SetKeeping{});  // so that it saves nothing into the user's folder
  for (int round = 0; round < 2 * rounds; ++round) {
    const bool is_observed = round % 2 == 1;
    set_observed(is_observed);
    run.run(1);
    run.wait();
    pass_time(0.05);
    const std::int64_t before = run.snapshot()->steps;
    const Clock::time_point start = Clock::now();
    run.run();
    const int shown = pass_time(seconds);
    const Clock::time_point asked = Clock::now();
    run.pause();
    run.wait();
    slowest_pause = std::max(slowest_pause, seconds_since(asked));
    const double speed = static_cast<double>(run.snapshot()->steps - before) / seconds_since(start);
    if (speed == 0) refuse("{} does not run", name);
    if (is_observed) frames.push_back(shown / seconds);
    is_observed ? ratios.push_back(speed / bare.back()) : bare.push_back(speed);
  }
  fmt::print(
      "{:<14} {:>10.0f} steps/s, six observers cost {:>5.1f}% at {:>2.0f} frames/s, slowest pause {:>5.1f} ms, on {}\n",
      name, quantile(bare, 0.5), 100 * (1 - quantile(ratios, 0.5)), quantile(frames, 0.5), 1e3 * slowest_pause,
      run.snapshot()->device);
}

}  // namespace ganglion::benchmarks
