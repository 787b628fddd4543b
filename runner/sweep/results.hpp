// What a sweep shows of its members' outcomes.
#pragma once

#include "runner/output/table.hpp"
#include "runner/sweep/design.hpp"
#include "runner/sweep/outcome.hpp"

namespace ganglion::runner {

class SweepResults {
 public:
  // There is an outcome for each member, in their order.
  SweepResults(const Design& design, std::vector<Outcome> outcomes, std::string metric, bool maximizes);

  const std::vector<Outcome>& outcomes() const { return outcomes_; }

  // The best of the best variant's members.
  std::optional<std::size_t> best_member() const;

  // Whether it is a member of the best variant.
  bool has_won(std::size_t member) const;

  std::string json_text() const;
  // One line, for a program that follows the sweep. `common` is what --set gives to every member.
  std::string standings_json(const std::vector<std::string>& common, const std::string& block, bool is_last) const;
  std::string plain_text() const;
  std::string ranking_csv() const;
  std::string members_csv() const;
  std::string curves_svg(const std::string& title, const std::string& block) const;

 private:
  struct Standing {
    std::size_t variant;
    std::vector<double> metrics;  // of the members that have one

    double mean() const;
    double deviation() const;
  };

  std::span<const Outcome> members_of(const Standing& standing) const;
  std::string metric_title() const;
  std::vector<TextRow> ranking(int digits) const;

  const Design& design_;
  std::vector<Outcome> outcomes_;
  std::string metric_;
  bool maximizes_;
  std::vector<std::string> figure_titles_;
  std::vector<Standing> standings_;  // the best first
};

}  // namespace ganglion::runner
