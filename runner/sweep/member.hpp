// One run of a sweep. Whatever goes wrong with it becomes its failure, and leaves the others alone.
#pragma once

#include "runner/single_run.hpp"
#include "runner/sweep/design.hpp"
#include "runner/sweep/folder.hpp"

namespace ganglion::runner {

// What all members have in common.
struct SweepTerms {
  ProjectOptions project;
  RunOptions options;
  Design design;
  std::string metric;  // empty if nothing is ranked
  std::optional<SweepFolder> folder;
  std::string curve;  // the block that is recorded at each step: the metric, or the loss if that is no block
  bool tests_only_the_winner = false;
};

class SweepMember {
 public:
  SweepMember(const SweepTerms& terms, std::size_t index) : terms_(terms), outcome_{.member = index} {}

  // `vet` may refuse its model. No file is written yet.
  void start(const BackendRequest& backend, const std::function<void(const Model&)>& vet);
  void open_log();

  bool has_started() const { return run_ != nullptr; }
  bool is_running() const { return has_started() && outcome_.failure.empty(); }
  SingleRun& run() { return *run_; }
  const Outcome& outcome() const { return outcome_; }

  void note(const Trace& trace);
  void validate_if_due();
  void save(bool only_if_due);
  void finish(double microseconds_per_step);

  // Evaluates it on the test rows, once the ranking is settled.
  void test(const BackendRequest& backend);

  void attempt(const std::function<void()>& action);

 private:
  RunOptions options_for(bool goes_on) const;
  std::unique_ptr<SingleRun> open_run(const BackendRequest& backend, const std::function<void(const Model&)>& vet,
                                      bool goes_on);
  bool is_shown(const Score& score) const;
  void add_test_scores(const std::vector<Score>& scores);
  void sum_up(const Report& report);

  const SweepTerms& terms_;
  Outcome outcome_;
  std::unique_ptr<SingleRun> run_;
  std::size_t metric_place_ = 0;
  bool has_diverged_ = false;
};

}  // namespace ganglion::runner
