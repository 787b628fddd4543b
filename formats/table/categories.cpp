#include "formats/table/categories.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "formats/table/cells.hpp"

namespace ganglion {
namespace {

using Spellings = std::vector<std::string>;

bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }

// Each letter comes at least twice in a row, as in the genotypes aa and aabb.
bool has_doubled_letters(std::string_view key) {
  for (std::size_t at = 0; at < key.size(); ++at) {
    if (!is_lower(key[at]) || ((at == 0 || key[at - 1] != key[at]) && key.substr(at + 1, 1) != key.substr(at, 1)))
      return false;
  }
  return true;
}

bool has_both_cases(std::string_view name) {
  return std::ranges::any_of(name, is_upper) && std::ranges::any_of(name, is_lower);
}

// Neither word, Word nor WORD.
bool has_odd_case(std::string_view name) {
  for (std::size_t at = 1; at < name.size(); ++at) {
    if (is_upper(name[at]) &&
        (is_lower(name[at - 1]) || (is_upper(name[at - 1]) && at + 1 < name.size() && is_lower(name[at + 1]))))
      return true;
  }
  return false;
}

std::ptrdiff_t count_letters(std::string_view key) {
  return std::ranges::count_if(key, [](char c) { return is_lower(c) || static_cast<unsigned char>(c) >= 0x80; });
}

bool is_code(std::string_view key) {
  constexpr std::array<std::string_view, 6> short_words{"no", "ok", "on", "up", "ja", "si"};
  return has_doubled_letters(key) || (count_letters(key) <= 2 && std::ranges::count(short_words, key) == 0);
}

bool is_code(const std::string& key, const Spellings& forms) {
  return is_code(key) || std::ranges::count_if(forms, has_odd_case) > (count_letters(key) <= 4 ? 0 : 1);
}

// As people type yes and no, true and false, or a sex.
bool are_initials(const std::map<std::string, Spellings>& groups) {
  if (groups.size() != 2) return false;
  const std::string both = groups.begin()->first + "/" + groups.rbegin()->first;
  return both == "n/y" || both == "f/t" || both == "f/m";
}

}  // namespace

Categories::Categories(std::vector<std::string> names) : names_(std::move(names)) {
  for (int index = 0; index < std::ssize(names_); ++index) {
    exact_.emplace(names_[index], index);
    const auto [entry, is_new] = folded_.emplace(folded(names_[index]), index);
    if (!is_new) entry->second = -1;
    case_matters_ = case_matters_ || !is_new;
  }
  for (int index = 0; index < std::ssize(names_) && case_matters_; ++index)
    exact_.emplace(folded_keeping_case(names_[index]), index);
}

Categories Categories::sorted(const std::vector<std::string>& spellings) {
  std::map<std::string, Spellings> groups;
  for (const std::string& spelling : spellings) {
    Spellings& forms = groups[folded(spelling)];
    if (forms.empty() || std::ranges::count(forms, folded_keeping_case(spelling), folded_keeping_case) == 0)
      forms.push_back(spelling);
  }
  const bool has_initials = are_initials(groups);
  bool has_genotypes = false;
  Spellings names;
  Spellings ambiguous;
  for (auto& [key, forms] : groups) {
    if (forms.size() > 1 && (has_initials || !is_code(key, forms))) forms.resize(1);
    names.insert(names.end(), forms.begin(), forms.end());
    if (forms.size() == 1) continue;
    has_genotypes = has_genotypes || (has_doubled_letters(key) && std::ranges::any_of(forms, has_both_cases));
    if (ambiguous.empty()) std::ranges::transform(forms, std::back_inserter(ambiguous), quoted_start);
  }
  std::ranges::sort(names, comes_before);
  Categories categories(std::move(names));
  // Where only the case varies, the column would say nothing without it.
  if (!has_genotypes && groups.size() > 1)
    categories.ambiguous_names_ = fmt::format("{}", fmt::join(ambiguous, " and "));
  return categories;
}

std::optional<int> Categories::find(std::string_view spelling) const {
  if (const auto found = exact_.find(std::string(spelling)); found != exact_.end()) return found->second;
  if (const auto found = exact_.find(folded_keeping_case(spelling)); found != exact_.end()) return found->second;
  const auto found = folded_.find(folded(spelling));
  if (found == folded_.end() || found->second < 0 || kind_of(spelling) == CellKind::missing) return std::nullopt;
  const std::string& name = names_[found->second];
  const bool is_genotype = has_doubled_letters(found->first) && (has_both_cases(spelling) || has_both_cases(name));
  const bool is_another_code = (is_genotype || (case_matters_ && is_code(found->first))) &&
                               folded_keeping_case(spelling) != folded_keeping_case(name);
  return is_another_code ? std::nullopt : std::optional(found->second);
}

std::string Categories::find_look_alikes() const {
  std::unordered_map<std::string, const std::string*> seen;
  for (const std::string& name : names_) {
    std::string letters = case_matters_ ? folded_keeping_case(name) : folded(name);
    if (letters.ends_with(".0")) letters.resize(letters.size() - 2);
    const bool has_digits = letters.find_first_of("0123456789") != std::string::npos;
    std::erase_if(letters, [&](char c) {
      return std::string_view(has_digits ? " '\"" : " '\"_.,").find(c) != std::string_view::npos;
    });
    if (const auto [entry, is_new] = seen.emplace(letters, &name); !is_new)
      return fmt::format("{} and {} look alike, and are taken as different", quoted_start(*entry->second),
                         quoted_start(name));
  }
  return "";
}

}  // namespace ganglion
