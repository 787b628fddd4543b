#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/files.hpp"
#include "base/text.hpp"
#include "engine/model/written_files.hpp"
#include "engine/project/settings.hpp"
#include "engine/runtime/task_metrics.hpp"
#include "runner/distributed/job.hpp"
#include "runner/interrupt.hpp"
#include "runner/loading.hpp"
#include "runner/output/messages.hpp"
#include "runner/sweep/choosing.hpp"
#include "runner/sweep/comparable.hpp"
#include "runner/sweep/identity.hpp"
#include "runner/sweep/results.hpp"
#include "runner/sweep/training.hpp"

namespace ganglion::runner {
namespace {

// A program that reads only the JSON is spared the cost of recording one.
std::string choose_metric(const Graph& graph, const RunOptions& options, const SweepOptions& sweeping) {
  if (sweeping.metric) return *sweeping.metric;
  if (options.best) return *options.best;
  if (!options.tracked.empty()) return options.tracked[0];
  if (options.json && !sweeping.output && !options.plot && !asks_for_validation(options)) return "";
  // An agent's loss says little about how well it does, so a score to maximise comes first.
  std::set<std::tuple<bool, std::int64_t, std::string>> scores;
  for (const Node& node : graph.nodes) {
    if (node.type == nullptr || !node.type->traits.score) continue;
    const RunScore& score = *node.type->traits.score;
    const std::int64_t span = node.properties.has(score.span) ? node.properties.long_integer(score.span) : 0;
    scores.emplace(!score.is_maximized, -span, node.address + "." + score.block);
  }
  return scores.empty() ? "" : std::get<std::string>(*scores.begin());
}

bool is_maximized(const std::string& metric, const std::optional<std::string>& goal, const Graph& graph) {
  if (goal && goal != "min" && goal != "max") refuse("unknown goal '{}'.{}", *goal, suggest(*goal, {"min", "max"}));
  const auto node = graph.by_address.find(metric.substr(0, metric.find('.')));
  const NodeType* type = node == graph.by_address.end() ? nullptr : graph.nodes[node->second].type;
  return goal ? goal == "max"
              : is_more_better(metric) || metric.ends_with(".reward") ||
                    (type != nullptr && type->traits.score && type->traits.score->is_maximized);
}

class Sweep {
 public:
  Sweep(const ProjectOptions& project, const RunOptions& options, Ranks* ranks)
      : terms_{project, options, {}, {}, {}}, ranks_(ranks), place_(ranks != nullptr ? ranks->in_job() : RankPlace{}) {}

  void lay_out(const SweepOptions& sweeping) {
    const RunOptions& options = terms_.options;
    prints_lines_ = sweeping.json_lines;
    if (prints_lines_ && options.json) refuse("give --json or --json-lines, not both");
    if (prints_lines_ && place_.count > 1) refuse("--json-lines needs all members in one process");
    const Project project = open_project(terms_.project);
    Diagnostics ignored("");
    const Graph graph = read_graph(project, registry(), ignored);
    terms_.design = design_sweep(sweeping, graph);
    terms_.curve = terms_.metric = choose_metric(graph, options, sweeping);
    if (options.steps && std::ranges::count(terms_.design.variants[0], "steps", &Variant::value_type::first) > 0)
      refuse("give --steps or vary the steps, not both");
    if (terms_.metric.empty() && !options.json) warn({"the project has no loss to rank by; --metric names a block"});
    terms_.options.json = options.json || prints_lines_;  // so that what nodes print stays out of the lines
    maximizes_ = is_maximized(terms_.metric, sweeping.goal, graph);
    title_ = graph.name.empty() ? project.path().filename().string() : graph.name;
    require_comparable_metric(terms_);
    choose_ranking_rows(terms_);
    if (options.plot && terms_.metric.empty()) refuse("the project has no loss to plot; --metric names a block");
    if (options.plot && std::filesystem::path(*options.plot).extension() != ".svg")
      refuse("--plot needs a name that ends in .svg");
    if (options.plot && place_.rank == 0) plot_file_.emplace(*options.plot, FileKind::chart);
    if (!sweeping.output) return;

    if (options.save || options.resume)
      refuse("with -o a sweep saves and resumes by itself, so leave out {}", options.save ? "--save" : "--resume");
    identity_ = identity_of(project, terms_);
    terms_.folder.emplace(*sweeping.output).check(identity_);
    std::filesystem::create_directories(terms_.folder->checkpoint_of(0).parent_path());
    if (place_.rank == 0) terms_.folder->lock();
  }

  void start(BackendRequest backend) {
    const std::size_t count = terms_.design.members();
    backend.plans = std::make_shared<PlanCache>();
    backend.members = static_cast<int>(
        std::max<std::int64_t>(1, ceil_div(static_cast<std::int64_t>(count) - place_.rank, place_.count)));
    backend_ = backend;
    for (std::size_t index = place_.rank; index < count; index += place_.count)
      members_.emplace_back(terms_, index).start(backend, [&](const Model& model) { refuse_shared_files(model); });
  }

  // If no member can start, the call is wrong.
  void require_a_start() {
    const std::vector<Outcome> all = all_outcomes();
    const auto has_failed = [](const Outcome& outcome) { return !outcome.failure.empty() && !outcome.is_final; };
    together(ranks_, [&] {
      if (std::ranges::all_of(all, has_failed)) refuse("{}: {}", terms_.design.name_of(0), all[0].failure);
      if (terms_.folder && place_.rank == 0) terms_.folder->claim(identity_);
    });
    for (const Outcome& outcome : all) {
      if (!outcome.failure.empty())
        tell("{}\n", printable(terms_.design.name_of(outcome.member) + ": " + outcome.failure));
    }
    if (const auto done = std::ranges::count_if(all, &Outcome::is_final); done > 0)
      tell("{} has the results of {} already\n", printable(terms_.folder->path().string()), counted(done, "member"));
  }

  void train() {
    std::map<std::string, std::int64_t> backends;
    for (SweepMember& member : members_) {
      member.open_log();
      if (member.is_running()) ++backends[describe(member.run().simulation().backend())];
    }
    for (const auto& [text, count] : backends)
      tell("{}, for {}{}\n", text, counted(count, "member"),
           place_.count > 1 ? fmt::format(" on the first of {} ranks", place_.count) : "");
    catch_interrupts();
    const double microseconds_per_step =
        train_members(members_, terms_, maximizes_, [this] { print_standings_if_due(); });
    for (SweepMember& member : members_) member.finish(microseconds_per_step);
  }

  // Any other member's test figure would invite a choice by it.
  void test_the_winner() {
    if (!terms_.tests_only_the_winner) return;
    const SweepResults results(terms_.design, all_outcomes(), terms_.metric, maximizes_);
    const auto is_open = [](const Outcome& outcome) { return !outcome.is_final && outcome.failure.empty(); };
    if (std::ranges::any_of(results.outcomes(), is_open)) return;
    for (SweepMember& member : members_) {
      if (results.has_won(member.outcome().member)) member.test(backend_);
    }
  }

  void report() {
    const SweepResults results(terms_.design, all_outcomes(), terms_.metric, maximizes_);
    together(ranks_, [&] {
      if (place_.rank > 0) return;
      if (!prints_lines_) fmt::print("{}", terms_.options.json ? results.json_text() : results.plain_text());
      if (prints_lines_) print_standings(results, true);
      std::fflush(stdout);
      if (terms_.folder) write_files(results);
      if (plot_file_) warn(plot_file_->replace(results.curves_svg(title_, terms_.curve)));
      const auto failed =
          std::ranges::count_if(results.outcomes(), [](const Outcome& outcome) { return !outcome.failure.empty(); });
      if (failed > 0)
        throw std::runtime_error(
            fmt::format("{} of {} failed", failed, counted(std::ssize(results.outcomes()), "member")));
    });
  }

 private:
  // The sweep must go on and save even if nobody reads this any more.
  void print_standings(const SweepResults& results, bool is_last) const {
    std::fputs(results.standings_json(terms_.project.settings, terms_.curve, is_last).c_str(), stdout);
    std::fflush(stdout);
  }

  // Until a member ends, the recent mean of its curve stands for its metric.
  void print_standings_if_due() {
    constexpr int run_time_per_print_time = 50;
    const Clock::time_point start = Clock::now();
    if (!prints_lines_ || start < next_standings_) return;
    std::vector<Outcome> outcomes = all_outcomes();
    for (Outcome& outcome : outcomes) {
      const std::optional<double> mean = outcome.curve.recent_mean();
      const bool counts = outcome.failure.empty() && std::isfinite(mean.value_or(0));
      outcome.metric = counts ? mean : std::nullopt;
      outcome.is_validated = false;
      outcome.figures.clear();
    }
    const bool maximizes = terms_.curve == terms_.metric && maximizes_;  // otherwise the curve is the loss
    print_standings({terms_.design, std::move(outcomes), terms_.curve, maximizes}, false);
    next_standings_ = start + std::max<Clock::duration>(std::chrono::milliseconds(400),
                                                        run_time_per_print_time * (Clock::now() - start));
  }

  void refuse_shared_files(const Model& model) {
    for (const BuiltNode& node : model.nodes) {
      if (node.io.written_file.empty()) continue;
      if (place_.count > 1)
        refuse("it would write {}, as another rank's member may; --log gives each a file",
               node.io.written_file.string());
      for (SweepMember& other : members_) {
        if (other.has_started() && find_file_user(other.run().simulation().model(), node.io.written_file))
          refuse("it would write {}, as member {} does; --log gives each a file", node.io.written_file.string(),
                 other.outcome().member + 1);
      }
    }
  }

  std::vector<Outcome> all_outcomes() {
    std::vector<Outcome> all;
    for (const SweepMember& member : members_) all.push_back(member.outcome());
    if (ranks_ == nullptr) return all;
    for (const std::string& part : ranks_->exchange(to_json_text(std::exchange(all, {}))))
      std::ranges::move(parse_outcomes(part), std::back_inserter(all));
    std::ranges::sort(all, {}, &Outcome::member);
    return all;
  }

  void write_files(const SweepResults& results) const {
    const SweepFolder& folder = *terms_.folder;
    folder.write_result("results.csv", results.members_csv());
    folder.write_result("ranking.csv", results.ranking_csv());
    if (!terms_.metric.empty()) folder.write_result("curves.svg", results.curves_svg(title_, terms_.curve));
    const std::optional<std::size_t> best = results.best_member();
    if (best) {
      Project project = open_project(terms_.design.project_of(*best, terms_.project));
      if (terms_.options.steps && parse_integer(*terms_.options.steps) > 0) project.set("steps", *terms_.options.steps);
      folder.keep_best(*best, std::move(project));
    }
    tell("The results are in {}{}{}\n", printable(folder.path().string()),
         best ? fmt::format(", with member {} as best.yaml", *best + 1) : "",
         is_interrupted() ? "; the same command goes on from here" : "");
  }

  SweepTerms terms_;
  Ranks* ranks_;
  RankPlace place_;
  bool maximizes_ = false;
  bool prints_lines_ = false;
  Clock::time_point next_standings_;
  std::string title_;
  Settings identity_;
  BackendRequest backend_;
  std::optional<OutputFile> plot_file_;
  std::deque<SweepMember> members_;
};

}  // namespace

void sweep(Ranks* ranks, const ProjectOptions& project, const BackendOptions& backend, const RunOptions& options,
           const SweepOptions& sweeping) {
  Sweep whole(project, options, ranks);
  together(ranks, [&] {
    refuse_spike_options(options, "in a sweep");
    whole.lay_out(sweeping);
    whole.start(read_backend(backend));
  });
  whole.require_a_start();
  whole.train();
  whole.test_the_winner();
  whole.report();
}

}  // namespace ganglion::runner
