// Which terms of a system some of its results need.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nodes/equations/system.hpp"

namespace ganglion::equations {

// The name that an address gives a block, if that holds one of the system's results.
std::optional<std::string> result_at(const System& system, const std::string& address);

class NeededTerms {
 public:
  // In inference `learning` is 0, so what it switches off is not needed, such as dropout or a batch's statistics.
  // Nor is noise that is scaled by 0.
  NeededTerms(const System& system, const std::vector<std::string>& results, bool in_inference);

  bool contains(TermId id) const { return is_needed_[id]; }
  bool contains(Tensor term) const { return term && contains(term.id); }

  // The value throughout a term that `learning` settles.
  std::optional<float> settled(TermId id) const { return settled_[id]; }

  // Without those that `learning` switches off.
  std::vector<TermId> inputs_of(TermId id) const;

 private:
  std::optional<float> value_of(TermId id) const;
  std::optional<float> settle(const Term& term, bool is_random) const;

  const Terms& terms_;
  std::vector<std::optional<float>> settled_;
  std::vector<bool> is_needed_;
};

}  // namespace ganglion::equations
