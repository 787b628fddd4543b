// What observers cost a live run, and how soon it pauses. It takes snapshots as the editor does, and needs no Qt.
#include "benchmarks/watching.hpp"
#include "nodes/registry.hpp"

namespace ganglion::benchmarks {
namespace {

void measure(const std::filesystem::path& path, DeviceKind device) {
  const auto revision = editing::make_revision(Project::open(path), standard_nodes());
  live::Watch watch;
  for (const Watched& watched : six_observers(*revision->model)) watch_as(watch, watched);
  live::LiveRun run;
  run.set_device(device);
  run.open(revision);
  const auto take_snapshots = [&](double seconds) {
    int count = 0;
    std::shared_ptr<const live::Snapshot> last = run.snapshot();
    for (const Clock::time_point start = Clock::now(); seconds_since(start) < seconds;
         std::this_thread::sleep_for(std::chrono::milliseconds(25))) {
      const std::shared_ptr<const live::Snapshot> latest = run.snapshot();
      count += std::exchange(last, latest) != latest ? 1 : 0;
    }
    return count;
  };
  compare(
      path.stem().string(), run, [&](bool is_observed) { run.watch(is_observed ? watch : live::Watch{}); },
      take_snapshots, 5);
}

}  // namespace
}  // namespace ganglion::benchmarks

int main(int count, char** words) {
  return ganglion::benchmarks::measure_projects({words, words + count}, ganglion::benchmarks::measure);
}
