// What six observers cost a remote run beside a local run without any, and how many frames they get. $GANGLION_SSH says
// how the host is reached, and slow_link.py stands in for a slow one.
#include "benchmarks/watching.hpp"
#include "nodes/registry.hpp"
#include "remote/remote_run.hpp"

namespace ganglion::benchmarks {
namespace {

struct Stretch {
  double speed;
  double frames_a_second;
  double pause_seconds;
};

// By the run's own clock, since its snapshots come late.
Stretch run_for_a_while(live::Run& run) {
  constexpr double warming_seconds = 1;
  constexpr double seconds = 3;
  std::vector<double> speeds;
  std::shared_ptr<const live::Snapshot> last;
  run.run();
  for (const Clock::time_point start = Clock::now(); seconds_since(start) < warming_seconds + seconds;
       std::this_thread::sleep_for(std::chrono::milliseconds(25))) {
    const std::shared_ptr<const live::Snapshot> latest = run.snapshot();
    if (std::exchange(last, latest) != latest && seconds_since(start) > warming_seconds)
      speeds.push_back(latest->steps_per_second);
  }
  const Clock::time_point asked = Clock::now();
  run.pause();
  run.wait();
  for (const live::Message& message : run.take_messages()) {
    if (message.kind == live::Message::Kind::error) refuse("{}", message.text);
  }
  if (speeds.empty()) refuse("no frame has come");
  return {quantile(speeds, 0.5), static_cast<double>(speeds.size()) / seconds, seconds_since(asked)};
}

void measure(const std::filesystem::path& path, DeviceKind device) {
  constexpr int rounds = 3;
  Project project = Project::open(path);
  project.set("steps", "2000000000");  // or a schedule would end
  const auto revision = editing::make_revision(Project::from_text(project.text(), path), standard_nodes());
  live::Watch watch;
  for (const Watched& watched : six_observers(*revision->model)) {
    watch_as(watch, watched);
    if (watched.kind != "image") continue;
    // An image shows one sample's maps, or else at most all values.
    const Block& block = *revision->model->find_block(watched.block);
    const bool is_maps = block.holds_images() && block.role == Role::output;
    watch.pictured[watched.block] = {0, is_maps ? block.size() / block.shape[0] : block.size()};
  }
  live::LiveRun local;
  remote::RemoteRun far({.place = {"host"}, .project = path.string()});
  far.watch(watch);
  for (live::Run* run : std::initializer_list<live::Run*>{&local, &far}) {
    run->send(live::order::SetKeeping{});
    run->set_device(device);
    run->open(revision);
    run->run(1);
    run->wait();
  }
  std::vector<double> speeds;
  std::vector<double> ratios;
  std::vector<double> frames;
  double slowest_pause = 0;
  for (int round = 0; round < rounds; ++round) {
    speeds.push_back(run_for_a_while(local).speed);
    const Stretch observed = run_for_a_while(far);
    ratios.push_back(observed.speed / speeds.back());
    frames.push_back(observed.frames_a_second);
    slowest_pause = std::max(slowest_pause, observed.pause_seconds);
  }
  fmt::print(
      "{:<14} {:>10.0f} steps/s, six remote observers cost {:>5.1f}% at {:>4.1f} frames/s, slowest pause {:.2f} s, "
      "on {}\n",
      path.stem().string(), quantile(speeds, 0.5), 100 * (1 - quantile(ratios, 0.5)), quantile(frames, 0.5),
      slowest_pause, local.snapshot()->device);
}

}  // namespace
}  // namespace ganglion::benchmarks

int main(int count, char** words) {
  return ganglion::benchmarks::measure_projects({words, words + count}, ganglion::benchmarks::measure);
}
