#include "exchange/blueprint.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace ganglion::exchange {
namespace {

std::string source_node(const std::string& wire) { return wire.substr(0, wire.find('.')); }

// Names outside the network, which one inside it would hide.
bool is_reserved(const std::string& name) {
  return name.starts_with("data") || name.starts_with("result") || name == "net" || name == "loss";
}

}  // namespace

std::string plain_name(const std::string& hint, const std::string& type) {
  constexpr std::size_t longest = 40;
  std::string name;
  for (const char c : hint.substr(hint.size() - std::min(hint.size(), longest))) {
    const bool is_plain = (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    if (is_plain || (!name.empty() && name.back() != '_')) name += is_plain ? c : '_';
  }
  if (name.ends_with('_')) name.pop_back();
  return name.empty() ? folded(type) : name[0] <= '9' || is_reserved(name) ? folded(type) + "_" + name : name;
}

Setting::Setting(std::string key, const Shape& sizes) : key(std::move(key)), value(yaml::Value::list({})) {
  for (const std::int64_t size : sizes) value.items.push_back(yaml::Value::scalar(std::to_string(size)));
}

Setting Setting::of_sides(std::string key, const Shape& sizes) {
  return sizes == Shape(sizes.size(), sizes[0]) ? Setting(std::move(key), sizes[0]) : Setting(std::move(key), sizes);
}

std::string number_text(double value) {
  const auto rounded = static_cast<float>(value);
  const std::string digits = std::isnan(rounded)   ? "nan"
                             : std::isinf(rounded) ? "1e39"
                                                   : fmt::format("{}", std::abs(rounded));
  return std::signbit(rounded) ? "(-" + digits + ")" : digits;
}

std::string numbered_name(const std::string& name, std::size_t index) {
  return index == 0 ? name : fmt::format("{}_{}", name, index + 1);
}

Source Blueprint::add_data(const Shape& sample) {
  return data_.emplace_back(Source{numbered_name("data", data_.size()), sample});
}

std::string Blueprint::free_name(const std::string& stem) const {
  std::string name = stem;
  for (std::size_t index = 1; places_.contains(name); ++index) name = numbered_name(stem, index);
  return name;
}

void Blueprint::rename(const std::string& node, const std::string& hint) {
  const std::string name = free_name(plain_name(hint, part(node).type));
  part(node).name = name;
  places_[name] = places_.extract(node).mapped();
  if (weights_.contains(node)) weights_[name] = std::move(weights_.extract(node).mapped());
  for (Part& each : parts_) std::ranges::replace(each.inputs, node, name);
  for (Source& result : results_) {
    if (result.name == node) result.name = name;
  }
}

std::string Blueprint::add(const std::string& hint, const std::string& type, const std::vector<std::string>& inputs,
                           const std::vector<Setting>& settings) {
  if (std::ssize(parts_) >= limits::nodes) refuse("it would need more than {} nodes", with_commas(limits::nodes));
  std::string name = free_name(plain_name(hint, type));
  places_[name] = parts_.size();
  parts_.push_back({name, type, inputs, yaml::Value::map(true)});
  for (const Setting& setting : settings) set(name, setting);
  return name;
}

std::string Blueprint::add_reading(const std::string& hint, const std::string& type, const std::vector<Source>& inputs,
                                   const std::vector<Setting>& settings) {
  std::string name = add(hint, type, {}, settings);
  for (const Source& input : inputs) {
    part(name).inputs.push_back(input.name);
    part(name).input_samples.push_back(input.sample);
  }
  return name;
}

const yaml::Value* Blueprint::settings_of(const std::string& node, const std::string& type) const {
  const auto place = places_.find(node);
  return place != places_.end() && parts_[place->second].type == type ? &parts_[place->second].settings : nullptr;
}

Source Blueprint::reshaped(const Source& source, const Shape& sample) {
  if (source.sample == sample) return source;
  const bool follows_reshape = settings_of(source.name, "Reshape") != nullptr;
  return {add("", "Reshape", {follows_reshape ? part(source.name).inputs[0] : source.name}, {{"shape", sample}}),
          sample};
}

Source Blueprint::formula(const std::string& hint, const std::string& text, const std::vector<Source>& inputs,
                          const Shape& sample) {
  if (text == "x") return inputs[0];
  return {add_reading(hint, "Expression", inputs, {{"formula", text}}), sample};
}

Source Blueprint::activated(const Source& source, const std::string& activation, bool joins_layer, double slope) {
  static const std::set<std::string> layers{"Dense",   "Convolution", "TransposedConvolution", "BatchNorm", "LayerNorm",
                                            "RMSNorm", "GroupNorm"};
  if (activation == "identity") return source;
  // A loss may want the logits before a sigmoid.
  const bool has_room = joins_layer && activation != "sigmoid" && places_.contains(source.name) &&
                        layers.contains(part(source.name).type) &&
                        part(source.name).settings.find("activation") == nullptr;
  const std::string name = has_room ? source.name : add(activation, "Activation", {source.name});
  set(name, {"activation", activation});
  part(name).sample = source.sample;
  if (activation == "leaky_relu") set(name, {"slope", number_text(slope)});
  return {name, source.sample};
}

std::vector<Blueprint::Part> Blueprint::needed_parts() const {
  std::vector<std::string> open{loss_input.name};
  for (const Source& result : results_) open.push_back(result.name);
  for (const Part& each : parts_) {
    if (each.type == "Assert") open.push_back(each.name);
  }
  std::set<std::size_t> places;
  while (!open.empty()) {
    const auto place = places_.find(source_node(open.back()));
    open.pop_back();
    if (place == places_.end() || !places.insert(place->second).second) continue;
    open.insert(open.end(), parts_[place->second].inputs.begin(), parts_[place->second].inputs.end());
  }
  std::vector<Part> needed;
  needed.reserve(places.size());
  for (const std::size_t place : places) needed.push_back(parts_[place]);
  return needed;
}

std::map<std::string, Array> Blueprint::weights() const {
  std::map<std::string, Array> all;
  for (const Part& each : needed_parts()) {
    if (!weights_.contains(each.name)) continue;
    for (const auto& [block, values] : weights_.at(each.name)) all[fmt::format("net/{}.{}", each.name, block)] = values;
  }
  return all;
}

bool Blueprint::equals(const Blueprint& other) const {
  return weights_ == other.weights_ && std::ranges::equal(parts_, other.parts_, [](const Part& a, const Part& b) {
           return a.name == b.name && a.inputs == b.inputs && yaml::same_content(a.settings, b.settings);
         });
}

}  // namespace ganglion::exchange
