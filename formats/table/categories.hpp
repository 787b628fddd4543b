// The distinct words of a column, or the classes of a target.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace ganglion {

// Names in their order, found by their own spelling or else in another case.
class Categories {
 public:
  explicit Categories(std::vector<std::string> names);

  // Words that differ only in case become the first of them, as Yes and yes do. Codes such as AA and Aa stay apart.
  static Categories sorted(const std::vector<std::string>& spellings);

  const std::vector<std::string>& names() const { return names_; }
  std::optional<int> find(std::string_view spelling) const;

  // Names that `sorted` has kept apart though they may be one word, as in "'CO' and 'Co'". Otherwise empty.
  const std::string& ambiguous_names() const { return ambiguous_names_; }

  // A warning if two names differ only in spaces and punctuation, which is usually a typo. Otherwise empty.
  std::string find_look_alikes() const;

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, int> exact_;
  std::unordered_map<std::string, int> folded_;  // -1 for several
  bool case_matters_ = false;
  std::string ambiguous_names_;
};

}  // namespace ganglion
