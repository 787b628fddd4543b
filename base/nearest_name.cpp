#include "base/nearest_name.hpp"

#include <algorithm>
#include <numeric>

#include "base/text.hpp"

namespace ganglion {
namespace {

// Swapping two neighbours counts as one edit.
std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> last(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
    older.swap(last);
    last.swap(row);
  }
  return last.back();
}

}  // namespace

const std::string* nearest_name(std::string_view typed, const std::vector<std::string>& candidates) {
  constexpr std::size_t longest_name = 200;
  const std::string wanted = folded(typed.substr(0, longest_name));
  const std::size_t limit = std::max<std::size_t>(1, (wanted.size() + 1) / 3);
  const std::string* best = nullptr;
  std::size_t best_distance = limit + 2;
  for (const std::string& candidate : candidates) {
    const std::string name = folded(std::string_view(candidate).substr(0, longest_name));
    const bool contained = std::min(name.size(), wanted.size()) >= 4 &&
                           (name.find(wanted) != std::string::npos || wanted.find(name) != std::string::npos);
    std::size_t distance = edit_distance(wanted, name);
    if (contained && name.starts_with(wanted)) distance = std::min<std::size_t>(distance, 2);  // it was cut short
    if (distance > limit) distance = contained ? limit + 1 : limit + 2;
    if (distance < best_distance) {
      best = &candidate;
      best_distance = distance;
    }
  }
  return best;
}

}  // namespace ganglion
