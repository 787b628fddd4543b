// The curves of the runs before this one, each labelled by the settings that tell it from the others.
#pragma once

#include <utility>

#include "editing/moves.hpp"
#include "live/project_version.hpp"
#include "live/timeline.hpp"

namespace ganglion::live {

template <class Value>
void follow_moves(std::map<std::string, Value>& by_address, const editing::Moves& moves) {
  for (auto& [address, value] : std::exchange(by_address, {}))
    by_address[editing::moved(address, moves)] = std::move(value);
}

std::shared_ptr<const Validations> after_moves(const std::shared_ptr<const Validations>& validations,
                                               const editing::Moves& moves);

class EarlierRuns {
 public:
  static constexpr std::size_t most_runs = 6;

  void add(std::shared_ptr<const Curves> curves, Settings settings);
  void follow(const editing::Moves& moves);
  void clear() { *this = {}; }

  const std::vector<EarlierRun>& beside(const std::shared_ptr<const ProjectVersion>& now);

 private:
  std::vector<EarlierRun> runs_;
  std::vector<Settings> settings_;  // of each
  int dropped_ = 0;
  std::shared_ptr<const ProjectVersion> labelled_for_;
};

}  // namespace ganglion::live
