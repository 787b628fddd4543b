#include "engine/runtime/evaluation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/model/upstream.hpp"
#include "engine/runtime/episodes.hpp"
#include "engine/runtime/task_metrics.hpp"
#include "engine/runtime/test_pass.hpp"

namespace ganglion {
namespace {

struct Tally {
  Metric metric;
  std::optional<DataSource> source;  // empty for a figure of the weights alone
  double total = 0;
  double count = 0;
  std::optional<PredictionAndTarget> predicts;  // whose confusion is counted
  std::optional<Confusion> confusion;
};

// The scores of a loss that suit its task. They follow those that are blocks.
struct TaskTally {
  std::string loss;
  DataSource source;
  PredictionAndTarget predicts;
  std::shared_ptr<TaskMetrics> metrics;  // may be null
  bool has_perplexity;

  std::vector<std::string> addresses() const {
    std::vector<std::string> all = metrics ? metrics->names() : std::vector<std::string>{};
    if (has_perplexity) all.emplace_back("perplexity");
    for (std::string& name : all) name.insert(0, loss + ".");
    return all;
  }
};

struct Survey {
  std::vector<Tally> tallies;
  std::vector<TaskTally> tasks;
  std::vector<std::string> warnings;
  std::set<NodeId> tested;
};

void survey_node(const Model& model, NodeId id, Survey& survey) {
  const auto name = [&](NodeId node) { return model.graph.nodes[node].address; };
  std::optional<NodeId> tested;
  std::optional<NodeId> untested;
  const std::set<NodeId> origins = row_origins(model, id);
  for (const NodeId origin : origins) {
    const DataSource& source = *model.nodes[origin].source;
    if (source.test_rows > 0 && tested) {
      const DataSource& other = *model.nodes[*tested].source;
      if (source.test_rows != other.test_rows || source.batch != other.batch) {
        refuse("cannot evaluate '{}': '{}' has {} test rows in batches of {}, and '{}' has {} in batches of {}",
               name(id), name(*tested), other.test_rows, other.batch, name(origin), source.test_rows, source.batch);
      }
    }
    (source.test_rows > 0 ? tested : untested) = origin;
  }
  const bool in_step =
      !model.may_be_skipped(id) && (!tested || (!model.may_be_skipped(*tested) && model.runs_of_a_step(*tested) == 1));
  if (!in_step) {
    return survey.warnings.push_back(
        fmt::format("'{}' is not evaluated, since an If or a Loop keeps it from seeing each test row once", name(id)));
  }
  for (const NodeId origin : origins) {
    const DataSource& source = *model.nodes[origin].source;
    if (source.test_rows > 0) {
      survey.tested.insert(origin);
    } else if (tested && source.row_hashes && source.recipe && source.rows > 1 &&
               source.rows == model.nodes[*tested].source->rows) {
      refuse(
          "cannot evaluate '{0}': the rows of '{1}' are paired with those of '{2}', and only '{2}' has test rows; give "
          "'{1}' its own",
          name(id), name(origin), name(*tested));
    }
  }
  if (untested) {
    survey.warnings.push_back(fmt::format("'{}' has no test data{}, so '{}' {}", name(*untested),
                                          model.nodes[*untested].source->why_no_test_rows, name(id),
                                          tested ? "is evaluated with its training rows" : "is not evaluated"));
    if (!tested) return;
  }
  for (const Metric& metric : model.nodes[id].measures.metrics) {
    survey.tallies.push_back({metric, tested ? model.nodes[*tested].source : std::nullopt});
  }
  constexpr std::size_t most_classes = 1000;
  const std::optional<PredictionAndTarget>& predicts = model.nodes[id].measures.predicts;
  if (tested && predicts) {
    survey.tasks.push_back({name(id), *model.nodes[*tested].source, *predicts, task_metrics_of(model, id, *tested),
                            has_perplexity(model, id, *tested)});
  }
  if (!tested || !predicts || !predicts->picks_a_class || !model.blocks[predicts->target.id()].classes) return;
  std::vector<std::string> classes = *model.blocks[predicts->target.id()].classes;
  const auto count =
      std::max<std::size_t>({classes.size(), static_cast<std::size_t>(predicts->prediction.columns()), 2});
  if (count > most_classes) return;
  while (classes.size() < count) classes.push_back(std::to_string(classes.size()));
  survey.tallies.back().predicts = predicts;
  survey.tallies.back().confusion = {classes, {count, std::vector<std::int64_t>(count)}};
}

Survey survey_model(const Model& model) {
  Survey survey;
  for (const NodeId id : model.running_order()) {
    if (!model.nodes[id].measures.metrics.empty()) survey_node(model, id, survey);
  }
  if (std::ranges::any_of(survey.tallies, [](const Tally& tally) { return tally.source.has_value(); })) return survey;
  // An agent's losses are not what it is measured by.
  if (!worlds_to_play(model).empty()) return {};
  refuse("cannot evaluate: {}", survey.warnings.empty()
                                    ? "the project has no loss that takes its rows from a data set, and no world"
                                    : survey.warnings.front());
}

std::int64_t count_repeats(const RowHashes& hashes) {
  std::vector<std::uint64_t> training = hashes.training;
  std::ranges::sort(training);
  return std::ranges::count_if(hashes.test,
                               [&](std::uint64_t hash) { return std::ranges::binary_search(training, hash); });
}

void warn_of_repeats(const Model& model, Survey& survey) {
  std::vector<std::shared_ptr<const RowHashes>> seen;
  for (const NodeId id : survey.tested) {
    const DataSource& source = *model.nodes[id].source;
    // A Text hashes passages, which are not its rows.
    if (!source.row_hashes || !source.recipe) continue;
    // Paired data sets have the same hashes, and share a warning.
    const std::shared_ptr<const RowHashes> hashes = source.row_hashes();
    const auto is_same = [&](const auto& other) {
      return other->test == hashes->test && other->training == hashes->training;
    };
    if (std::ranges::any_of(seen, is_same)) continue;
    seen.push_back(hashes);
    if (const std::int64_t repeats = count_repeats(*hashes); repeats > 0) {
      survey.warnings.push_back(fmt::format("{} of the {} of '{}' {} a training row, so the scores may be too good",
                                            with_commas(repeats), counted(source.test_rows, "test row"),
                                            model.graph.nodes[id].address, repeats == 1 ? "repeats" : "repeat"));
    }
  }
}

double sum_of_first(const Array& values, std::int64_t count) {
  const std::span<const float> first = values.values<float>().first(count);
  return std::accumulate(first.begin(), first.end(), 0.0);
}

void count_confusion(Tally& tally, std::int64_t rows, Memory& memory) {
  const Array predictions = memory.read(tally.predicts->prediction.id());
  const Array targets = memory.read(tally.predicts->target.id());
  const std::size_t width = tally.predicts->prediction.columns();
  const std::size_t target_width = tally.predicts->target.size() / tally.predicts->prediction.rows();
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::span<const float> target = targets.values<float>().subspan(row * target_width, target_width);
    if (std::isnan(target[0])) continue;
    const std::size_t truth = target_width > 1 ? likeliest_class(target) : static_cast<std::size_t>(target[0]);
    ++tally.confusion->counts.at(truth)[likeliest_class(predictions.values<float>().subspan(row * width, width))];
  }
}

void add_batch(Tally& tally, std::int64_t step, Memory& memory) {
  std::int64_t rows = tally.metric.totals.size();
  if (tally.source) rows = ceil_div(rows * TestPass::new_samples(*tally.source, step), tally.source->batch);
  if (tally.confusion) count_confusion(tally, rows, memory);
  tally.total += sum_of_first(memory.read(tally.metric.totals.id()), rows);
  tally.count +=
      tally.metric.counts ? sum_of_first(memory.read(tally.metric.counts.id()), rows) : static_cast<double>(rows);
}

void add_batch(TaskTally& task, std::int64_t step, Memory& memory) {
  const std::int64_t rows = ceil_div(
      std::int64_t{task.predicts.prediction.rows()} * TestPass::new_samples(task.source, step), task.source.batch);
  if (!task.metrics || rows == 0) return;
  const Array predictions = memory.read(task.predicts.prediction.id());
  const Array targets = memory.read(task.predicts.target.id());
  task.metrics->add(predictions.values<float>(), targets.values<float>(), rows);
}

void add_scores(const TaskTally& task, Memory& memory, std::vector<Score>& scores) {
  std::vector<double> values = task.metrics ? task.metrics->values(memory) : std::vector<double>{};
  if (task.has_perplexity) {
    // Weights and smoothing change the value, but not how likely the model finds the symbols.
    auto loss = std::ranges::find(scores, task.loss + ".plain_value", &Score::address);
    if (loss == scores.end()) loss = std::ranges::find(scores, task.loss + ".value", &Score::address);
    values.push_back(std::exp(loss->value));
  }
  for (std::size_t index = 0; const std::string& address : task.addresses())
    scores.push_back({address, values[index++], task.source.test_rows});
}

}  // namespace

std::size_t likeliest_class(std::span<const float> probabilities) {
  if (probabilities.size() == 1) return probabilities[0] > 0.5F ? 1 : 0;
  return std::ranges::max_element(probabilities) - probabilities.begin();
}

std::vector<std::string> check_test_data(const Model& model) {
  Survey survey = survey_model(model);
  warn_of_repeats(model, survey);
  return survey.warnings;
}

std::vector<std::string> scores_over_rows(const Model& model) {
  const Survey survey = survey_model(model);
  std::vector<std::string> addresses;
  for (const Tally& tally : survey.tallies) {
    if (tally.source) addresses.push_back(model.blocks[tally.metric.result.id()].address);
  }
  for (const TaskTally& task : survey.tasks) std::ranges::move(task.addresses(), std::back_inserter(addresses));
  return addresses;
}

std::vector<Score> evaluate_rows(const Model& model, const Backend& backend, Memory& memory) {
  Survey survey = survey_model(model);
  std::vector<Tally>& tallies = survey.tallies;
  std::vector<Score> scores;
  if (tallies.empty()) return scores;
  std::vector<BlockRef> wanted;
  for (const TaskTally& task : survey.tasks) {
    if (task.metrics) wanted.insert(wanted.end(), {task.predicts.prediction, task.predicts.target});
  }
  std::int64_t steps = 0;
  for (const Tally& tally : tallies) {
    wanted.insert(wanted.end(), {tally.metric.totals, tally.metric.counts});
    if (tally.predicts) wanted.insert(wanted.end(), {tally.predicts->prediction, tally.predicts->target});
    if (tally.source) steps = std::max(steps, TestPass::steps_for(*tally.source));
  }
  TestPass pass(model, backend, memory, wanted);
  for (std::int64_t step = 0; step < steps; ++step) {
    pass.step();
    for (Tally& tally : tallies) add_batch(tally, step, memory);
    for (TaskTally& task : survey.tasks) add_batch(task, step, memory);
  }
  pass.finish();

  for (const Tally& tally : tallies) {
    scores.push_back({model.blocks[tally.metric.result.id()].address, tally.count > 0 ? tally.total / tally.count : NAN,
                      tally.source ? tally.source->test_rows : 0, tally.confusion});
  }
  for (const TaskTally& task : survey.tasks) add_scores(task, memory, scores);
  return scores;
}

std::vector<Score> run_evaluation(const Model& model, const Backend& backend, Memory& memory) {
  std::vector<Score> scores = play_episodes(model, backend, memory);
  std::ranges::move(evaluate_rows(model, backend, memory), std::back_inserter(scores));
  return scores;
}

}  // namespace ganglion
