// What the timeline costs a live run that a plot watches, and how long going back takes.
#include "base/text.hpp"
#include "benchmarks/watching.hpp"
#include "nodes/registry.hpp"

namespace ganglion::benchmarks {
namespace {

// It takes snapshots as the editor does.
double speed_over(live::Run& run, double seconds) {
  const std::int64_t before = run.snapshot()->steps;
  const Clock::time_point start = Clock::now();
  run.run();
  for (; seconds_since(start) < seconds; std::this_thread::sleep_for(std::chrono::milliseconds(25))) run.snapshot();
  run.pause();
  run.wait();
  for (const live::Message& message : run.take_messages()) {
    if (message.kind == live::Message::Kind::error) refuse("{}", message.text);
  }
  return static_cast<double>(run.snapshot()->steps - before) / seconds_since(start);
}

void measure(const std::filesystem::path& path, DeviceKind device) {
  constexpr int rounds = 5;
  constexpr double seconds = 2;
  Project project = Project::open(path);
  project.set("steps", "2000000000");  // or a schedule would end
  const auto revision = editing::make_revision(std::move(project), standard_nodes());
  if (revision->has_errors()) refuse("{} has errors", path.string());
  live::Watch watch;
  for (const BuiltNode& node : revision->model->nodes) {
    if (node.measures.objective)
      watch_as(watch, {"plot", revision->model->blocks[node.measures.objective.id()].address});
  }
  // Two runs in turn, since the ring spaces its states by the clock.
  live::LiveRun bare;
  live::LiveRun kept;
  bare.send(live::order::SetKeeping{.timeline_bytes = 0});
  kept.send(live::order::SetKeeping{});
  for (live::LiveRun* run : {&bare, &kept}) {
    run->set_device(device);
    run->open(revision);
    run->watch(watch);
    run->run(1);
    run->wait();
    speed_over(*run, 0.5);
  }
  std::vector<double> speeds;
  std::vector<double> ratios;
  for (int round = 0; round < rounds; ++round) {
    speeds.push_back(speed_over(bare, seconds));
    ratios.push_back(speed_over(kept, seconds) / speeds.back());
  }
  const live::Timeline timeline = kept.snapshot()->timeline;
  if (timeline.moments.empty()) refuse("{} is too large to keep its states", path.string());
  const Clock::time_point start = Clock::now();
  kept.send(live::order::Rewind{timeline.moments.front().id, revision});
  kept.wait();
  fmt::print(
      "{:<14} {:>10.0f} steps/s, the timeline costs {:>5.1f}% for {:>2} states in {:>7}, going back {:>6.1f} ms, on "
      "{}\n",
      path.stem().string(), quantile(speeds, 0.5), 100 * (1 - quantile(ratios, 0.5)), timeline.moments.size(),
      bytes_text(timeline.bytes), 1e3 * seconds_since(start), kept.snapshot()->device);
}

}  // namespace
}  // namespace ganglion::benchmarks

int main(int count, char** words) {
  return ganglion::benchmarks::measure_projects({words, words + count}, ganglion::benchmarks::measure);
}
