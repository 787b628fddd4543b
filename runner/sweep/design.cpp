#include "runner/sweep/design.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <random>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "formats/logs/event_log.hpp"
#include "runner/loading.hpp"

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

std::int64_t read_count(const char* option, const std::optional<std::string>& text) {
  const std::optional<std::int64_t> count = parse_integer(text.value_or("1"));
  if (!count || *count < 1 || *count > most_members)
    refuse("{} needs a whole number from 1 to {}, not '{}'", option, with_commas(most_members), *text);
  return *count;
}

std::pair<std::string, std::vector<std::string>> read_list(const char* option, const char* form,
                                                           const std::string& text) {
  const std::size_t equals = text.find('=');
  std::vector<std::string> values = split_values(text.substr(equals + 1));
  if (equals == std::string::npos || equals == 0 || std::ranges::count(values, "") > 0)
    refuse("{} needs {}, not '{}'", option, form, text);
  return {text.substr(0, equals), std::move(values)};
}

bool takes_whole_numbers(const std::string& address, const Graph& graph) {
  const std::size_t dot = address.find('.');
  const auto node = graph.by_address.find(address.substr(0, dot));
  const NodeType* type =
      dot == std::string::npos || node == graph.by_address.end() ? nullptr : graph.nodes[node->second].type;
  const Property* property =
      find_named(type != nullptr ? type->properties : project_properties(), folded(address.substr(dot + 1)));
  return property != nullptr && (property->type == PropertyType::integer || property->type == PropertyType::sizes);
}

// Each address has a stream of its own, so more samples or more addresses leave the earlier draws as they were.
void draw(std::vector<Variant>& samples, const std::string& text, bool is_logarithmic, const Graph& graph) {
  const char* option = is_logarithmic ? "--log-uniform" : "--uniform";
  const auto [address, bounds] = read_list(option, "ADDRESS=LOW,HIGH", text);
  const bool is_whole = takes_whole_numbers(address, graph);
  double low = parse_number(bounds.front()).value_or(NAN);
  double high = parse_number(bounds.back()).value_or(NAN);
  if (is_whole) std::tie(low, high) = std::pair(std::ceil(low), std::floor(high));
  if (bounds.size() != 2 || !std::isfinite(high - low) || low >= high || (is_logarithmic && low <= 0))
    refuse("{} needs ADDRESS=LOW,HIGH with {}LOW < HIGH, not '{}'", option, is_logarithmic ? "0 < " : "", text);
  const double end = is_whole ? high + 1 : high;
  // Four digits of the range are enough to tell draws apart, and short enough to read.
  const int digits = 4 + static_cast<int>(std::clamp(std::log10(std::max(-low, high) / (high - low)), 0.0, 12.0));
  std::mt19937_64 random(stable_hash(fmt::format("{}:{}", graph.seed, address)));
  for (Variant& sample : samples) {
    const double share = std::ldexp(static_cast<double>(random() >> 11U), -53);
    const double drawn = is_logarithmic ? low * std::pow(end / low, share) : low + share * (end - low);
    const double value =
        std::clamp(is_whole ? std::floor(drawn) : *parse_number(fmt::format("{:.{}g}", drawn, digits)), low, high);
    sample.emplace_back(address, is_whole ? fmt::format("{:.0f}", value) : fmt::format("{}", value));
  }
}

}  // namespace

Design design_sweep(const SweepOptions& options, const Graph& graph) {
  const bool is_random = !options.uniform.empty() || !options.log_uniform.empty();
  if (options.samples && !is_random) refuse("--samples needs --uniform or --log-uniform");
  if (options.varied.empty() && !is_random && !options.repeats)
    refuse("a sweep needs --vary, --uniform, --log-uniform or --repeats");
  constexpr const char* usual_samples = "16";
  Design design{std::vector<Variant>(is_random ? read_count("--samples", options.samples.value_or(usual_samples)) : 1),
                static_cast<std::size_t>(read_count("--repeats", options.repeats))};
  for (const std::string& text : options.log_uniform) draw(design.variants, text, true, graph);
  for (const std::string& text : options.uniform) draw(design.variants, text, false, graph);

  for (auto varied = options.varied.rbegin(); varied != options.varied.rend() && design.members() <= most_members;
       ++varied) {
    const auto [address, values] = read_list("--vary", "ADDRESS=V1,V2,...", *varied);
    if (values.size() * design.members() > most_members)
      refuse("a sweep has at most {} members", with_commas(most_members));
    const std::vector<Variant> inner = std::exchange(design.variants, {});
    for (const std::string& value : values) {
      for (Variant variant : inner) {
        variant.emplace(variant.begin(), address, value);
        design.variants.push_back(std::move(variant));
      }
    }
  }
  if (design.members() > most_members) refuse("a sweep has at most {} members", with_commas(most_members));
  std::set<std::string> addresses;
  for (const auto& [address, value] : design.variants[0]) {
    if (!addresses.insert(address).second) refuse("the sweep varies '{}' twice", address);
  }
  return design;
}

std::string variant_text(const Variant& variant) {
  std::string text;
  for (const auto& [address, value] : variant) text += fmt::format("{}{}={}", text.empty() ? "" : ", ", address, value);
  return text;
}

std::string Design::name_of(std::size_t member) const {
  return fmt::format("member {}{}{}", member + 1, variant_of(member).empty() ? "" : ", ",
                     variant_text(variant_of(member)));
}

ProjectOptions Design::project_of(std::size_t member, ProjectOptions common) const {
  for (const auto& [address, value] : variant_of(member)) {
    if (address == "seed" && common.seed) refuse("give --seed or vary the seed, not both");
    common.settings.push_back(address + "=" + value);
  }
  if (member % repeats == 0) return common;
  const Project first = open_project(common);
  const yaml::Value* written = first.tree().find("seed");
  if (const std::optional<std::int64_t> seed =
          written != nullptr && !written->is_null() ? parse_integer(written->text) : 0)
    common.seed = std::to_string(static_cast<std::int64_t>(static_cast<std::uint64_t>(*seed) + member % repeats));
  return common;
}

std::string numbered_file(const std::string& path, std::size_t member) {
  std::filesystem::path file = path;
  if (EventLog::is_meant_by(path)) return (file / std::to_string(member + 1)).string() + "/";
  if (!file.has_filename()) return path;
  return file.replace_filename(fmt::format("{}-{}{}", file.stem().string(), member + 1, file.extension().string()));
}

}  // namespace ganglion::runner
