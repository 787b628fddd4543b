#include "runner/variants.hpp"

#include <algorithm>
#include <filesystem>

#include "formats/error.hpp"
#include "formats/text.hpp"

namespace ganglion::runner {
namespace {

constexpr std::int64_t most_members = 10'000;

// A comma inside brackets or quotes belongs to its value.
std::vector<std::string> split_values(const std::string& list) {
  std::vector<std::string> values(1);
  int depth = 0;
  char quote = 0;
  for (const char c : list) {
    if (quote == 0 && depth == 0 && c == ',') {
      values.emplace_back();
      continue;
    }
    if (quote != 0) {
      quote = c == quote ? '\0' : quote;
    } else if ((c == '"' || c == '\'') && (depth > 0 || values.back().empty())) {
      quote = c;
    } else {
      depth += c == '(' || c == '[' || c == '{' ? 1 : depth > 0 && (c == ')' || c == ']' || c == '}') ? -1 : 0;
    }
    if (c != ' ' || !values.back().empty()) values.back() += c;
  }
  for (std::string& value : values) value.erase(value.find_last_not_of(' ') + 1);
  return values;
}

}  // namespace

std::vector<Variant> list_variants(const SweepOptions& options) {
  const std::optional<std::int64_t> repeats = parse_integer(options.repeats.value_or("1"));
  if (!repeats || *repeats < 1 || *repeats > most_members)
    refuse("--repeats needs a whole number from 1 to {}, not '{}'", with_commas(most_members), *options.repeats);
  if (options.varied.empty() && !options.repeats) refuse("a sweep needs --vary or --repeats");

  std::vector<Variant> variants;
  for (std::int64_t repeat = 0; repeat < *repeats; ++repeat) variants.push_back({{}, repeat});
  for (auto varied = options.varied.rbegin(); varied != options.varied.rend(); ++varied) {
    const std::size_t equals = varied->find('=');
    const std::string address = varied->substr(0, equals);
    const std::vector<std::string> values = split_values(varied->substr(equals + 1));
    if (equals == std::string::npos || equals == 0 || std::ranges::count(values, "") > 0)
      refuse("--vary needs ADDRESS=V1,V2,..., not '{}'", *varied);
    if (std::ranges::any_of(variants[0].settings, [&](const auto& setting) { return setting.first == address; }))
      refuse("--vary names '{}' twice", address);
    if (std::ssize(values) * std::ssize(variants) > most_members)
      refuse("a sweep has at most {} members", with_commas(most_members));
    const std::vector<Variant> inner = std::exchange(variants, {});
    for (const std::string& value : values) {
      for (Variant variant : inner) {
        variant.settings.emplace(variant.settings.begin(), address, value);
        variants.push_back(std::move(variant));
      }
    }
  }
  return variants;
}

std::string numbered_file(const std::string& path, std::size_t member) {
  std::filesystem::path file = path;
  if (!file.has_filename()) return path;
  return file.replace_filename(fmt::format("{}-{}{}", file.stem().string(), member + 1, file.extension().string()));
}

}  // namespace ganglion::runner
