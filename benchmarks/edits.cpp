// The time from an edit of a node's equations to the end of the next step. It edits as the editor does, and needs no
// Qt.
#include <random>

#include "benchmarks/watching.hpp"
#include "editing/editor_section.hpp"
#include "editing/equation_nodes.hpp"
#include "editing/node_edits.hpp"
#include "nodes/registry.hpp"

namespace ganglion::benchmarks {
namespace {

// What the project's own observers ask for.
live::Watch watch_of(const Project& project) {
  live::Watch watch;
  for (const yaml::Entry& observer : editing::read_editor_section(project.tree()).observers) {
    const yaml::Value* kind = observer.value.find("kind");
    const yaml::Value* blocks = observer.value.find("blocks");
    if (kind == nullptr || blocks == nullptr) continue;
    for (const yaml::Value& block : blocks->is_list() ? blocks->items : std::vector{*blocks})
      watch_as(watch, {kind->text, block.text});
  }
  return watch;
}

// Scales the node's first output by a factor that no earlier edit had, so that no cache holds the new kernels.
std::string edited_code(const Node& node) {
  std::random_device chance;
  const double factor = std::uniform_real_distribution(0.999, 0.9999)(chance);
  const std::string code = node.properties.has("code") ? node.properties.text("code") : "";
  return fmt::format("{0}{1} = {1} * {2:.8f}\n", code, node.first_block(), factor);
}

void require_no_errors(const editing::Revision& revision, live::LiveRun& run) {
  for (const Diagnostic& problem : revision.problems) {
    if (problem.severity == Severity::error) refuse("{}: {}", problem.node, problem.cause);
  }
  for (const live::Message& message : run.take_messages()) {
    if (message.kind == live::Message::Kind::error) refuse("{}", message.text);
  }
}

void measure(const std::filesystem::path& path, DeviceKind device) {
  constexpr int edits = 5;
  auto revision = editing::make_revision(Project::open(path), standard_nodes());
  editing::Draft local(revision->project, standard_nodes());
  for (const Node& node : revision->graph().nodes) {
    if (editing::has_equations(node.type) && !editing::is_plain_equations(node.type))
      editing::make_local(local, node.address);
  }
  revision = editing::make_revision(local.project(), standard_nodes());
  std::vector<std::string> nodes;
  for (const Node& node : revision->graph().nodes) {
    const Block* output = revision->model->find_block(node.address + "." + node.first_block());
    if (editing::has_equations(node.type) && output != nullptr && output->role != Role::weight)
      nodes.push_back(node.address);
  }
  if (nodes.empty()) return fmt::print("{:<22} has no equations to edit\n", path.stem().string());
  live::LiveRun run;
  run.set_device(device);
  run.open(revision);
  run.watch(watch_of(revision->project));
  run.run(3);
  run.wait();
  require_no_errors(*revision, run);
  std::vector<double> checks;
  std::vector<double> totals;
  for (int edit = 0; edit < edits; ++edit) {
    const std::string& node = nodes[edit % nodes.size()];
    const std::int64_t before = run.snapshot()->steps;
    const Clock::time_point start = Clock::now();
    editing::Draft draft(revision->project, standard_nodes());
    editing::set_property(draft, node + ".code", edited_code(*revision->find_node(node)));
    revision = editing::make_revision(draft.project(), standard_nodes(), revision.get());
    checks.push_back(seconds_since(start));
    run.revise(revision);
    run.run(1);
    run.wait();
    totals.push_back(seconds_since(start));
    require_no_errors(*revision, run);
    if (run.snapshot()->steps != before + 1) refuse("{} did not go on from step {}", path.string(), before);
  }
  fmt::print("{:<22} checked in {:>5.3f} s, next step after {:>5.3f} s (first {:>5.3f} s, slowest {:>5.3f} s), on {}\n",
             path.stem().string(), quantile(checks, 0.5), quantile(totals, 0.5), totals.front(), quantile(totals, 1),
             run.snapshot()->device);
}

}  // namespace
}  // namespace ganglion::benchmarks

int main(int count, char** words) {
  return ganglion::benchmarks::measure_projects({words, words + count}, ganglion::benchmarks::measure);
}
