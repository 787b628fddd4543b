#include "live/earlier_runs.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ganglion::live {

std::shared_ptr<const Validations> after_moves(const std::shared_ptr<const Validations>& validations,
                                               const editing::Moves& moves) {
  if (!validations) return nullptr;
  auto renamed = std::make_shared<Validations>(*validations);
  follow_moves(*renamed, moves);
  return renamed;
}

void EarlierRuns::add(std::shared_ptr<const Curves> curves, Settings settings) {
  if (curves->histories.empty() || std::ranges::count(runs_, curves, &EarlierRun::curves) > 0) return;
  if (runs_.size() == most_runs) {
    runs_.erase(runs_.begin());
    settings_.erase(settings_.begin());
    ++dropped_;
  }
  runs_.push_back({"", std::move(curves)});
  settings_.push_back(std::move(settings));
  labelled_for_.reset();
}

void EarlierRuns::follow(const editing::Moves& moves) {
  for (EarlierRun& run : runs_) {
    auto curves = std::make_shared<Curves>(Curves{run.curves->histories, after_moves(run.curves->validations, moves)});
    follow_moves(curves->histories, moves);
    run.curves = std::move(curves);
  }
  for (Settings& settings : settings_) follow_moves(settings, moves);
  labelled_for_.reset();
}

const std::vector<EarlierRun>& EarlierRuns::beside(const std::shared_ptr<const ProjectVersion>& now) {
  if (!now || std::exchange(labelled_for_, now) == now) return runs_;
  std::set<std::string> varied;
  for (const Settings& settings : settings_) varied.merge(differing_settings(settings, now->settings));
  std::vector<std::string> labels;
  for (const Settings& settings : settings_) labels.push_back(settings_label(settings, varied));
  for (int index = 0; index < std::ssize(runs_); ++index) {
    const std::string& label = labels[index];
    const std::string number = fmt::format("run {}", dropped_ + index + 1);
    runs_[index].label = label.empty() ? number : std::ranges::count(labels, label) > 1 ? number + ", " + label : label;
  }
  return runs_;
}

}  // namespace ganglion::live
