#include "nodes/optimizers/optimizer.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "engine/model/node_patterns.hpp"
#include "kernels/optimizers/schedule.hpp"
#include "nodes/optimizers/optimizer_type.hpp"
#include "nodes/optimizers/schedule.hpp"
#include "tasks/launch.hpp"
#include "tasks/optimizers/regularization.hpp"

namespace ganglion::nodes {
namespace {

// The first is the default.
const std::vector<OptimizerType>& optimizer_types() {
  static const std::vector<OptimizerType> types{sgd(), rmsprop(), adadelta(), adam(), adamw()};
  return types;
}

// The first optimiser's definition of each name.
std::vector<Hyperparameter> all_hyperparameters() {
  std::vector<Hyperparameter> all;
  for (const OptimizerType& type : optimizer_types()) {
    for (const Hyperparameter& each : type.hyperparameters) {
      if (find_named(all, each.name) == nullptr) all.push_back(each);
    }
  }
  return all;
}

// The optimisers that have each default.
using Defaults = std::map<std::string, std::vector<std::string>>;

std::string in_words(const std::vector<std::string>& names) {
  if (names.size() == 1) return names[0];
  return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

std::string defaults_text(const Defaults& defaults) {
  std::string text;
  for (const auto& [value, users] : defaults)
    text += fmt::format("{} {} for {}", text.empty() ? "; by default" : ",", value, in_words(users));
  return text;
}

Property property_of(const Hyperparameter& setting) {
  Property property{.name = setting.name,
                    .type = PropertyType::number,
                    .help = setting.help,
                    .fallback = setting.fallback,
                    .least = 0,
                    .excludes_least = setting.range == Hyperparameter::Range::positive,
                    .excludes_most = setting.range == Hyperparameter::Range::fraction};
  if (property.excludes_most) property.most = 1;
  return property;
}

Property shared_property(Hyperparameter setting) {
  Defaults defaults;
  for (const OptimizerType& type : optimizer_types()) {
    if (const Hyperparameter* own = find_named(type.hyperparameters, setting.name))
      defaults[own->fallback].push_back(type.name);
  }
  if (defaults.size() > 1) setting.fallback.clear();
  setting.help += defaults.size() > 1 ? defaults_text(defaults) : ", in " + in_words(defaults.begin()->second);
  return property_of(setting);
}

double number_or(const Properties& properties, const std::string& name, const std::string& fallback) {
  return properties.has(name) ? properties.precise_number(name) : parse_number(fallback).value();
}

std::map<std::string, double> read_settings(const NodeBuilder& network, const OptimizerType& type) {
  const Properties& properties = network.properties();
  std::map<std::string, double> settings;
  for (const Hyperparameter& own : type.hyperparameters)
    settings[own.name] = number_or(properties, own.name, own.fallback);
  for (const Hyperparameter& other : all_hyperparameters()) {
    // What is off by default may be switched off for any optimiser.
    const bool is_off = other.fallback == "0" && number_or(properties, other.name, "0") == 0;
    if (!settings.contains(other.name) && !is_off) network.warn_unused({other.name.c_str()}, other.why_unused);
  }
  return settings;
}

tasks::Regularization add_regularization(NodeBuilder& network) {
  const auto read = [&](const char* name) { return static_cast<float>(number_or(network.properties(), name, "0")); };
  tasks::Regularization regularization{read("clip_norm"), read("clip_value"), read("l1"), read("l2")};
  if (network.node().tasks_off.contains("measure")) regularization.clip_norm = 0;
  if (regularization.clip_norm > 0) {
    regularization.squared_norm = network.add_block("squared_gradient_norm", Role::delta, {1});
    regularization.clip_factor = network.add_block("clip_factor", Role::scratch, {1});
    network.own_training().summed.push_back(regularization.squared_norm.id());
  }
  return regularization;
}

// The layers that a pattern of `rate_factors` picks, and the rule with their rate.
struct RateGroup {
  std::string pattern;
  std::shared_ptr<const UpdateRule> rule;
};

std::vector<RateGroup> add_rate_groups(const OptimizerType& type, const OptimizerSetup& setup) {
  NodeBuilder& network = setup.network;
  std::vector<RateGroup> groups;
  if (!network.properties().has("rate_factors")) return groups;
  for (const yaml::Entry& entry : network.properties().written("rate_factors").entries) {
    require_pattern_picks(network.graph(), network.id(), "rate_factors", entry.key);
    const auto factor = static_cast<float>(parse_number(entry.value.text).value_or(-1));
    if (!std::isfinite(factor) || factor < 0) {
      network.refuse_property("rate_factors", fmt::format("the factor of '{}' must be a number of at least 0, not '{}'",
                                                          entry.key, yaml::to_flow_text(entry.value)));
    }
    OptimizerSetup own = setup;
    own.suffix = fmt::format("_{}", groups.size() + 1);
    own.rate = network.add_block("current_rate" + own.suffix, Role::output, {1});
    network.add_task("schedule", Stage::measure,
                     tasks::launch(kernels::ScaleRate{setup.rate, own.rate, factor}, own.rate));
    groups.push_back({entry.key, std::make_shared<const UpdateRule>(type.build(own))});
  }
  return groups;
}

class NetworkOptimizer : public Optimizer {
 public:
  NetworkOptimizer(NodeBuilder& network, const OptimizerType& type)
      : network_(network.id()),
        rate_(network.add_block("current_rate", Role::output, {1})),
        regularization_(add_regularization(network)) {
    std::map<std::string, double> settings = read_settings(network, type);
    const auto base_rate = static_cast<float>(number_or(network.properties(), "rate", type.default_rate));
    updates_ = add_schedule(network, base_rate, rate_);
    const OptimizerSetup setup{network, std::move(settings), rate_, updates_, ""};
    rule_ = std::make_shared<const UpdateRule>(type.build(setup));
    groups_ = add_rate_groups(type, setup);
    // The network's own task comes first in its stage.
    network.add_task("measure", Stage::update,
                     [parts = norm_parts_, regularization = regularization_](Commands& commands) {
                       regularization.measure(commands, *parts);
                     });
  }

  void add_update(NodeBuilder& layer, const Flow& weight, const std::string& name) override {
    std::map<std::string, BlockRef> blocks;
    for (const std::string& state : rule_->state)
      blocks[state] = layer.add_block(name + "_" + state, Role::state, weight.value.shape());
    for (const std::string& scratch : rule_->scratch)
      blocks[scratch] = layer.add_block(name + "_" + scratch, Role::scratch, weight.value.shape());
    layer.add_task("update", Stage::update,
                   [rule = rule_of(layer), regularization = regularization_, weight, blocks,
                    is_penalized = name.ends_with("weights")](Commands& commands) {
                     regularization.apply(commands, weight, is_penalized);
                     rule->record({commands, weight.value, weight.delta, blocks});
                   });
    if (regularization_.clip_norm == 0 || layer.node().tasks_off.contains("update")) return;
    tasks::NormPart part{weight.delta};
    if (weight.value.size() > tasks::NormPart::longest_whole)
      part.row_squares = layer.add_block(name + "_row_squares", Role::scratch, {weight.value.rows()});
    layer.add_task("update", Stage::measure, part);
    norm_parts_->push_back(part);
  }

  // In format 1 such a layer had an optimiser's state of its own, which is read and dropped.
  void note_borrowed(NodeBuilder& layer, const BlockRef& weight, const std::string& name) override {
    if (!borrowed_.insert(weight.id()).second) return;
    Block& counter = layer.edit(updates_);
    counter.from_format_1 = [address = counter.address, earlier = counter.from_format_1, rule = rule_,
                             prefix = layer.node().address + "." + name + "_"](const SavedBlocks& saved) {
      for (const std::string& state : rule->state) saved(prefix + state);
      return earlier ? earlier(saved) : saved(address);
    };
  }

  BlockRef plain_descent_rate() const override {
    return rule_->is_plain_descent && regularization_.is_off() && groups_.empty() ? rate_ : BlockRef{};
  }

 private:
  // The last pattern that picks the layer counts.
  std::shared_ptr<const UpdateRule> rule_of(const NodeBuilder& layer) const {
    std::shared_ptr<const UpdateRule> rule = rule_;
    for (const RateGroup& group : groups_) {
      if (pattern_picks(layer.graph(), network_, group.pattern, layer.id())) rule = group.rule;
    }
    return rule;
  }

  NodeId network_;
  BlockRef rate_;
  BlockRef updates_;
  tasks::Regularization regularization_;
  std::shared_ptr<const UpdateRule> rule_;
  std::vector<RateGroup> groups_;
  std::shared_ptr<std::vector<tasks::NormPart>> norm_parts_ = std::make_shared<std::vector<tasks::NormPart>>();
  std::set<BlockId> borrowed_;
};

}  // namespace

Property optimizer_property() {
  return {.name = "optimizer",
          .type = PropertyType::choice,
          .help = "the update rule, with PyTorch's formula and defaults",
          .fallback = optimizer_types().front().name,
          .choices = names_of(optimizer_types())};
}

Property rate_property() {
  Defaults defaults;
  for (const OptimizerType& type : optimizer_types()) defaults[type.default_rate].push_back(type.name);
  return {.name = "rate",
          .type = PropertyType::number,
          .help = "the learning rate" + defaults_text(defaults),
          .least = 0,
          .live = true};
}

Property rate_factors_property() {
  return {.name = "rate_factors",
          .type = PropertyType::map,
          .help =
              "a map from nodes, groups or patterns, as in 'freeze', to what multiplies their rate; the last that "
              "fits a node counts"};
}

std::vector<Property> hyperparameter_properties() {
  using enum Hyperparameter::Range;
  std::vector<Property> properties;
  for (const Hyperparameter& each : all_hyperparameters()) properties.push_back(shared_property(each));
  const auto add = [&](const char* name, Hyperparameter::Range range, const char* fallback, const char* help) {
    properties.push_back(property_of({name, range, fallback, help}));
  };
  add("l1", not_negative, "0",
      "the L1 penalty: adds l1 × sign(w) to the gradient of each block whose name ends in weights");
  add("l2", not_negative, "0", "the L2 penalty: adds l2 × w to the gradient of each block whose name ends in weights");
  add("clip_norm", positive, "",
      "scales the gradients down if their global norm exceeds this, before l1 and l2 are added");
  add("clip_value", positive, "", "limits each value of the gradients, after clip_norm");
  return properties;
}

std::shared_ptr<Optimizer> add_optimizer(NodeBuilder& network) {
  return std::make_shared<NetworkOptimizer>(network, optimizer_types().at(network.properties().integer("optimizer")));
}

}  // namespace ganglion::nodes
