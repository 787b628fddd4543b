#include "engine/evaluation.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "engine/scheduler.hpp"
#include "formats/error.hpp"

namespace ganglion {
namespace {

struct Tally {
  Metric metric;
  DataSource source;
  double total = 0;
  double count = 0;
};

// One for each metric whose rows come from test data.
std::vector<Tally> tallies_of(const Model& model) {
  std::vector<Tally> tallies;
  for (const NodeId id : model.running_order()) {
    const BuiltNode& node = model.nodes[id];
    const std::optional<DataSource> source = node.origin ? model.nodes[*node.origin].source : std::nullopt;
    if (!source || source->test_rows == 0) continue;
    for (const Metric& metric : node.metrics) tallies.push_back({metric, *source});
  }
  return tallies;
}

double sum_of_first(const Array& values, std::int64_t count) {
  const std::span<const float> first = values.values<float>().first(count);
  return std::accumulate(first.begin(), first.end(), 0.0);
}

// The last batch wraps around, and the rows that come a second time must not count.
void add_batch(Tally& tally, std::int64_t step, Memory& memory) {
  const std::int64_t samples =
      std::clamp<std::int64_t>(tally.source.test_rows - step * tally.source.batch, 0, tally.source.batch);
  const std::int64_t rows = (tally.metric.totals.size() * samples + tally.source.batch - 1) / tally.source.batch;
  tally.total += sum_of_first(memory.read(tally.metric.totals.id()), rows);
  tally.count +=
      tally.metric.counts ? sum_of_first(memory.read(tally.metric.counts.id()), rows) : static_cast<double>(rows);
}

}  // namespace

void require_test_data(const Model& model) {
  if (!tallies_of(model).empty()) return;
  for (const BuiltNode& node : model.nodes) {
    if (node.metrics.empty() || !node.origin) continue;
    refuse("cannot evaluate: '{}' has no test data", model.graph.nodes[*node.origin].address);
  }
  refuse("cannot evaluate: the project has no loss that takes its rows from a data set");
}

std::vector<Score> run_evaluation(const Model& model, const Backend& backend, Memory& memory) {
  require_test_data(model);
  std::vector<Tally> tallies = tallies_of(model);
  std::vector<bool> kept(model.blocks.size());
  std::int64_t steps = 0;
  for (const Tally& tally : tallies) {
    kept[tally.metric.totals.id()] = true;
    if (tally.metric.counts) kept[tally.metric.counts.id()] = true;
    steps = std::max(steps, (tally.source.test_rows + tally.source.batch - 1) / tally.source.batch);
  }
  Passes passes = backend.passes;
  passes.overlap = false;
  const Plan plan =
      make_plan(record_step(model, Purpose::evaluation), model.blocks, kept, passes, model.graph.precision);
  const std::unique_ptr<Executor> executor = backend.device->prepare(plan, memory, backend.executor);

  // The pass starts from fresh cursors and states, and the run's own come back afterwards.
  std::map<BlockId, Array> saved;
  for (const Phase& phase : plan.phases) {
    for_each_operand(phase, [&](const Operand& operand) {
      if (!operand.writes() || saved.contains(operand.block)) return;
      saved.emplace(operand.block, memory.read(operand.block));
      if (model.blocks[operand.block].role == Role::state) memory.reset(operand.block);
    });
  }
  for (std::int64_t step = 0; step < steps; ++step) {
    executor->run(1);
    for (Tally& tally : tallies) add_batch(tally, step, memory);
  }
  for (const auto& [block, values] : saved) memory.write(block, values);

  std::vector<Score> scores;
  scores.reserve(tallies.size());
  for (const Tally& tally : tallies) {
    scores.push_back({model.blocks[tally.metric.result.id()].address, tally.count > 0 ? tally.total / tally.count : 0,
                      tally.source.test_rows});
  }
  return scores;
}

}  // namespace ganglion
