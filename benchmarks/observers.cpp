// What observers cost a live run, and how soon it pauses. It takes snapshots as the editor does, and needs no Qt.
#include "benchmarks/watching.hpp"
#include "nodes/registry.hpp"

namespace ganglion::benchmarks {
namespace {

void measure(const std::filesystem::path& path, DeviceKind device) {
  const auto revision = editing::make_revision(Project::open(path), standard_nodes());
  live::Watch watch;
  for (const auto& [kind, block] : six_observers(*revision->model)) {
    if (kind == "plot" || kind == "raster") {
      watch.histories[block] = kind == "plot" ? 4 : 64;  // the editor's defaults
    } else {
      watch.blocks.insert(block);
    }
  }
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
  using namespace ganglion;
  try {
    const std::string device = count > 2 ? words[1] : "";
    if (device != "cpu" && device != "cuda") refuse("usage: observers_benchmark cpu|cuda PROJECT...");
    for (int index = 2; index < count; ++index)
      benchmarks::measure(words[index], device == "cpu" ? DeviceKind::cpu : DeviceKind::cuda);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
