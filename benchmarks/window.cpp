// The real window: how fast a large graph pans, and what six observers cost each project on the command line.
#include <QApplication>
#include <QEventLoop>

#include "benchmarks/watching.hpp"
#include "editing/node_edits.hpp"
#include "gui/observers/observer_edits.hpp"
#include "gui/theme.hpp"
#include "gui/window/main_window.hpp"
#include "nodes/registry.hpp"

namespace ganglion::benchmarks {
namespace {

int pass_time(gui::MainWindow& window, double seconds) {
  int frames = 0;
  QEventLoop loop;
  QObject::connect(&window.session(), &gui::Session::refreshed, &loop, [&] { ++frames; });
  QTimer::singleShot(static_cast<int>(1e3 * seconds), &loop, &QEventLoop::quit);
  loop.exec();
  return frames;
}

// 25 columns of 20 nodes, each with two wires from the column before.
Project large_graph() {
  constexpr int rows = 20;
  std::string text = "format: 1\nnodes:\n";
  for (int node = 0; node < 500; ++node) {
    text += node < rows ? fmt::format("  n{}: {{type: Random, shape: [4, 8]}}\n", node)
                        : fmt::format("  n{}: {{type: Expression, formula: tanh(x + y), inputs: [n{}, n{}]}}\n", node,
                                      node - rows, (node / rows - 1) * rows + (node + 3) % rows);
  }
  return Project::from_text(text, "large.yaml");
}

void measure_panning(gui::MainWindow& window) {
  window.document().start_with(large_graph(), false);
  window.session().wait();
  pass_time(window, 0.2);
  gui::Canvas& canvas = window.canvas();
  for (const double zoom : {canvas.zoom(), 0.35, 0.6, 1.0}) {
    canvas.fit();
    canvas.zoom_by(zoom / canvas.zoom(), canvas.rect().center());
    pass_time(window, 0.1);
    std::vector<double> times;
    for (int frame = 0; frame < 240; ++frame) {
      const Clock::time_point start = Clock::now();
      canvas.pan_by(QPoint(12, 7) * (frame / 60 % 2 == 0 ? 1 : -1));
      QApplication::processEvents();
      times.push_back(1e3 * seconds_since(start));
    }
    fmt::print("500 nodes at zoom {:.2f}: a frame of panning takes {:.1f} ms, and 99% take at most {:.1f} ms\n", zoom,
               quantile(times, 0.5), quantile(times, 0.99));
  }
  const Clock::time_point start = Clock::now();
  window.document().edit("Set", [](editing::Draft& draft) { editing::set_property(draft, "n250.formula", "x - y"); });
  QApplication::processEvents();
  fmt::print("500 nodes: an edit takes {:.0f} ms\n", 1e3 * seconds_since(start));
}

void measure_observers(gui::MainWindow& window, const std::filesystem::path& path) {
  gui::Document& document = window.document();
  document.start_with(Project::open(path), false);
  for (const auto& [kind, block] : six_observers(*document.revision()->model))
    gui::add_observer(document, *find_named(gui::observer_kinds(), kind), {block});
  const int edits = document.history().count();
  compare(
      path.stem().string(), window.session().run(),
      [&](bool is_observed) { document.history().setIndex(is_observed ? edits : 0); },
      [&](double seconds) { return pass_time(window, seconds); }, 5);
}

}  // namespace
}  // namespace ganglion::benchmarks

int main(int count, char** words) {
  using namespace ganglion;
  const QApplication application(count, words);
  try {
    gui::apply_theme(true);
    gui::MainWindow window(standard_nodes());
    window.show();
    if (count == 1) benchmarks::measure_panning(window);
    for (int index = 1; index < count; ++index) benchmarks::measure_observers(window, words[index]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
