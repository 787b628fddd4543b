// Which numbers follow from named constants. They are folded on the host like any others, but kernels read them from
// blocks, so a simulation can take new values without a new plan. That holds only while no term or shape depends on a
// live number's value: whoever decides anything by it must `fix` it.
#pragma once

#include <map>
#include <vector>

namespace ganglion::equations {

class LiveNumbers {
 public:
  // Both return the number's index. The `sources` are the indices of the numbers that it is computed from.
  int add_constant(std::vector<int> sources);
  int add_formula(const std::vector<int>& key, std::vector<int> sources);  // the same index for the same key

  // Also fixes all that it is computed from.
  void fix(int index);
  bool is_fixed(int index) const { return entries_[index].is_fixed; }
  bool is_live(int index) const;

  // For each index, whether one of these live numbers is computed from it.
  std::vector<bool> sources_of(const std::vector<int>& indices) const;

 private:
  struct Entry {
    std::vector<int> sources;
    bool is_constant;
    bool is_fixed = false;
  };

  std::vector<Entry> entries_;
  std::map<std::vector<int>, int> formulas_;
};

}  // namespace ganglion::equations
