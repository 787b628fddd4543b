#include "runner/sweep/results.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/text.hpp"
#include "formats/logs/chart.hpp"
#include "formats/logs/csv.hpp"
#include "runner/output/report.hpp"

namespace ganglion::runner {
namespace {

constexpr int exact_digits = 9;

std::string number_text(std::optional<double> value, int digits) {
  return value ? fmt::format("{:.{}g}", *value, digits) : "";
}

// Numbers, truth values and lists stay what they are, and all else is text.
std::string setting_json(const std::string& value) {
  return nlohmann::json::accept(value) ? value : json_string(value);
}

std::string csv_of(const std::vector<TextRow>& rows) {
  std::string text;
  for (TextRow row : rows) {
    for (std::string& cell : row) cell = cell.empty() || parse_number(cell) ? cell : csv_text(cell);
    text += fmt::format("{}\n", fmt::join(row, ","));
  }
  return text;
}

std::optional<double> mean_figure(std::span<const Outcome> members, const std::string& title) {
  std::vector<double> values;
  for (const Outcome& member : members) {
    for (const auto& [name, value] : member.figures) {
      if (name == title && member.failure.empty()) values.push_back(value);
    }
  }
  if (values.empty()) return std::nullopt;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// As far as the members that are still running have come.
std::vector<std::pair<double, double>> mean_curve(std::span<const Outcome> members) {
  std::map<double, std::pair<double, int>> sums;
  for (const Outcome& member : members) {
    for (const auto& [step, value] :
         member.failure.empty() ? member.curve.points() : std::vector<std::pair<double, double>>{}) {
      sums[step].first += value;
      ++sums[step].second;
    }
  }
  std::vector<std::pair<double, double>> points;
  points.reserve(sums.size());
  for (const auto& [step, sum] : sums) points.emplace_back(step, sum.first / sum.second);
  return points;
}

}  // namespace

double SweepResults::Standing::mean() const {
  return std::accumulate(metrics.begin(), metrics.end(), 0.0) / static_cast<double>(metrics.size());
}

double SweepResults::Standing::deviation() const {
  const double centre = mean();
  double squares = 0;
  for (const double value : metrics) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(metrics.size() - 1));
}

SweepResults::SweepResults(const Design& design, std::vector<Outcome> outcomes, std::string metric, bool maximizes)
    : design_(design), outcomes_(std::move(outcomes)), metric_(std::move(metric)), maximizes_(maximizes) {
  for (const Outcome& outcome : outcomes_) {
    if (outcome.member % design.repeats == 0) standings_.push_back({standings_.size(), {}});
    if (outcome.metric) standings_.back().metrics.push_back(*outcome.metric);
    for (const auto& [title, value] : outcome.figures) {
      if (std::ranges::count(figure_titles_, title) == 0) figure_titles_.push_back(title);
    }
  }
  // The mean of a variant's survivors would flatter it, so one with failures comes after those with fewer.
  std::ranges::stable_sort(standings_, {}, [&](const Standing& standing) {
    return std::pair(-std::ssize(standing.metrics), standing.metrics.empty() ? 0
                                                    : maximizes_             ? -standing.mean()
                                                                             : standing.mean());
  });
}

std::span<const Outcome> SweepResults::members_of(const Standing& standing) const {
  return std::span(outcomes_).subspan(standing.variant * design_.repeats, design_.repeats);
}

std::string SweepResults::metric_title() const {
  return (std::ranges::any_of(outcomes_, &Outcome::is_validated) ? "validation " : "") + metric_;
}

std::optional<std::size_t> SweepResults::best_member() const {
  const std::vector<double>& metrics = standings_.front().metrics;
  if (metrics.empty()) return std::nullopt;
  const std::optional best = maximizes_ ? std::ranges::max(metrics) : std::ranges::min(metrics);
  return std::ranges::find(members_of(standings_.front()), best, &Outcome::metric)->member;
}

bool SweepResults::has_won(std::size_t member) const {
  return !standings_.front().metrics.empty() && member / design_.repeats == standings_.front().variant;
}

std::string SweepResults::json_text() const {
  std::vector<std::string> objects;
  for (const Outcome& outcome : outcomes_) {
    std::vector<std::string> settings;
    for (const auto& [address, value] : design_.variant_of(outcome.member))
      settings.push_back(json_string(address) + ": " + setting_json(value));
    std::string object = fmt::format(R"({{"settings": {{{}}}, "seed": {})", fmt::join(settings, ", "), outcome.seed);
    if (outcome.metric) object += fmt::format(R"(, "metric": {})", *outcome.metric);
    if (!outcome.failure.empty()) object += R"(, "error": )" + json_string(outcome.failure);
    objects.push_back(object + (outcome.report_json.empty() ? R"(, "steps": 0, "blocks": {}, "evaluation": {}})"
                                                            : ", " + outcome.report_json.substr(1)));
  }
  return fmt::format("[{}]\n", fmt::join(objects, ",\n "));
}

std::string SweepResults::standings_json(const std::vector<std::string>& common, const std::string& block,
                                         bool is_last) const {
  using nlohmann::json;
  constexpr std::size_t most_curves = 8;
  const std::vector<TextRow> table = ranking(5);
  json rows = json::array();
  std::int64_t step = 0;
  std::int64_t steps = 0;
  for (const Standing& standing : standings_) {
    std::vector<std::string> settings = common;
    for (const auto& [address, value] : design_.variants[standing.variant]) settings.push_back(address + "=" + value);
    std::vector<const Outcome*> best_first;
    for (const Outcome& outcome : members_of(standing)) best_first.push_back(&outcome);
    std::ranges::stable_sort(best_first, {}, [&](const Outcome* outcome) {
      return std::pair(!outcome->metric, (maximizes_ ? -1 : 1) * outcome->metric.value_or(0));
    });
    json members = json::array();
    for (const Outcome* outcome : best_first) {
      step = std::max({step, outcome->steps, outcome->curve.steps_done});
      steps = std::max(steps, outcome->curve.last_step);
      members.push_back({{"member", outcome->member + 1},
                         {"seed", std::to_string(outcome->seed)},
                         {"metric", outcome->metric.value_or(std::nan(""))},
                         {"error", outcome->failure}});
    }
    json row{{"cells", table[rows.size() + 1]}, {"settings", settings}, {"members", members}};
    if (rows.size() < most_curves) row["curve"] = mean_curve(members_of(standing));
    rows.push_back(std::move(row));
  }
  const json line{{"step", step},   {"steps", steps},      {"is_last", is_last}, {"metric", metric_title()},
                  {"block", block}, {"columns", table[0]}, {"rows", rows}};
  return line.dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
}

std::vector<TextRow> SweepResults::ranking(int digits) const {
  const bool has_repeats = design_.repeats > 1;
  const bool has_failures =
      std::ranges::any_of(outcomes_, [](const Outcome& outcome) { return !outcome.failure.empty(); });
  std::vector<TextRow> rows(standings_.size() + 1);
  const auto add_column = [&](const std::string& title, const std::function<std::string(const Standing&)>& cell) {
    rows[0].push_back(title);
    for (std::size_t place = 0; place < standings_.size(); ++place) rows[place + 1].push_back(cell(standings_[place]));
  };
  using It = const Standing&;
  if (!metric_.empty())
    add_column("rank", [&](It it) { return it.metrics.empty() ? "" : std::to_string(&it - standings_.data() + 1); });
  for (std::size_t column = 0; column < design_.variants[0].size(); ++column)
    add_column(design_.variants[0][column].first, [&](It it) { return design_.variants[it.variant][column].second; });
  if (!metric_.empty())
    add_column(metric_title(), [&](It it) { return it.metrics.empty() ? "" : number_text(it.mean(), digits); });
  if (!metric_.empty() && has_repeats)
    add_column("deviation", [&](It it) {
      return it.metrics.size() < 2 ? "" : number_text(it.deviation(), digits == exact_digits ? digits : 2);
    });
  for (const std::string& title : figure_titles_)
    add_column(title, [&](It it) { return number_text(mean_figure(members_of(it), title), digits); });
  add_column(has_repeats ? "members" : "member", [&](It it) {
    const std::size_t first = it.variant * design_.repeats + 1;
    return has_repeats ? fmt::format("{} to {}", first, first + design_.repeats - 1) : std::to_string(first);
  });
  if (has_failures) {
    add_column("failed", [&](It it) {
      return std::to_string(
          std::ranges::count_if(members_of(it), [](const Outcome& outcome) { return !outcome.failure.empty(); }));
    });
  }
  return rows;
}

std::string SweepResults::plain_text() const {
  std::string text = table_text(ranking(5));
  for (const Outcome& outcome : outcomes_) {
    if (!outcome.blocks_text.empty()) text += fmt::format("\nMember {}\n{}", outcome.member + 1, outcome.blocks_text);
  }
  return text;
}

std::string SweepResults::ranking_csv() const { return csv_of(ranking(exact_digits)); }

std::string SweepResults::members_csv() const {
  std::vector<TextRow> rows{{"member"}};
  for (const auto& [address, value] : design_.variants[0]) {
    if (address != "seed" && address != "steps") rows[0].push_back(address);
  }
  rows[0].insert(rows[0].end(), {"seed", "steps"});
  if (!metric_.empty()) rows[0].push_back(metric_title());
  rows[0].insert(rows[0].end(), figure_titles_.begin(), figure_titles_.end());
  rows[0].emplace_back("error");
  for (const Outcome& outcome : outcomes_) {
    TextRow& row = rows.emplace_back(TextRow{std::to_string(outcome.member + 1)});
    for (const auto& [address, value] : design_.variant_of(outcome.member)) {
      if (address != "seed" && address != "steps") row.push_back(value);
    }
    row.insert(row.end(), {std::to_string(outcome.seed), std::to_string(outcome.steps)});
    if (!metric_.empty()) row.push_back(number_text(outcome.metric, exact_digits));
    for (const std::string& title : figure_titles_)
      row.push_back(number_text(mean_figure({&outcome, 1}, title), exact_digits));
    row.push_back(outcome.failure);
  }
  return csv_of(rows);
}

std::string SweepResults::curves_svg(const std::string& title, const std::string& block) const {
  std::vector<ChartLine> lines;
  for (const Standing& standing : standings_) {
    const std::string label = variant_text(design_.variants[standing.variant]);
    ChartLine line{fmt::format("{}. {}", lines.size() + 1, label.empty() ? "the project as it is" : label),
                   mean_curve(members_of(standing))};
    if (!line.points.empty()) lines.push_back(std::move(line));
  }
  return chart_svg(title, "step",
                   block + (design_.repeats > 1 ? fmt::format(", mean of {} seeds", design_.repeats) : ""), lines);
}

}  // namespace ganglion::runner
