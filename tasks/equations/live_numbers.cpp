#include "tasks/equations/live_numbers.hpp"

#include <utility>

namespace ganglion::equations {

int LiveNumbers::add_constant(std::vector<int> sources) {
  entries_.push_back({std::move(sources), true});
  return static_cast<int>(entries_.size()) - 1;
}

int LiveNumbers::add_formula(const std::vector<int>& key, std::vector<int> sources) {
  const auto [known, is_new] = formulas_.emplace(key, static_cast<int>(entries_.size()));
  if (is_new) entries_.push_back({std::move(sources), false});
  return known->second;
}

void LiveNumbers::fix(int index) {
  const std::vector<bool> is_source = sources_of({index});
  for (int each = 0; each <= index; ++each) entries_[each].is_fixed = entries_[each].is_fixed || is_source[each];
}

bool LiveNumbers::is_live(int index) const {
  const std::vector<bool> is_source = sources_of({index});
  for (int each = index; each >= 0; --each) {
    if (is_source[each] && entries_[each].is_constant && !entries_[each].is_fixed) return true;
  }
  return false;
}

std::vector<bool> LiveNumbers::sources_of(const std::vector<int>& indices) const {
  std::vector<bool> is_source(entries_.size());
  for (const int index : indices) is_source[index] = true;
  for (auto each = std::ssize(entries_) - 1; each >= 0; --each) {
    for (const int source : entries_[each].sources) is_source[source] = is_source[source] || is_source[each];
  }
  return is_source;
}

}  // namespace ganglion::equations
