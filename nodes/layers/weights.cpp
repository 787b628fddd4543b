#include "nodes/layers/weights.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "kernels/data/philox.hpp"
#include "nodes/values.hpp"

namespace ganglion::nodes {
namespace {

enum class Initializer {
  automatic,
  glorot_uniform,
  glorot_normal,
  he_uniform,
  he_normal,
  lecun_uniform,
  lecun_normal,
  zeros,
  ones
};

Initializer suited_to(const tasks::Activation& activation) {
  using enum kernels::ActivationKind;
  const kernels::ActivationKind kind = activation.kind;
  const bool rectifies =
      kind == relu || kind == leaky_relu || kind == elu || kind == gelu || kind == silu || kind == softplus;
  return rectifies            ? Initializer::he_uniform
         : kind == lecun_tanh ? Initializer::lecun_uniform
                              : Initializer::glorot_uniform;
}

double variance_of(Initializer initializer, Fan fan) {
  using enum Initializer;
  if (initializer == he_uniform || initializer == he_normal) return 2.0 / fan.in;
  if (initializer == lecun_uniform || initializer == lecun_normal) return 1.0 / fan.in;
  return 2.0 / (fan.in + fan.out);
}

Spread spread_of(Initializer initializer, Fan fan) {
  using enum Initializer;
  return {initializer == glorot_normal || initializer == he_normal || initializer == lecun_normal,
          variance_of(initializer, fan)};
}

// The optimiser's state for one weight: the end of each block's name, and whether the method has it.
std::vector<std::pair<std::string, bool>> state_of(const tasks::Optimizer& optimizer) {
  return {{"_velocity", optimizer.momentum > 0},
          {"_mean", optimizer.is_adam()},
          {"_mean_square", optimizer.method != tasks::Method::sgd},
          {"_mean_square_step", optimizer.method == tasks::Method::adadelta}};
}

// In format 1, a sharer in another network than its owner's had an optimiser's state of its own.
void pass_over_saved_state(NodeBuilder& builder, const tasks::Optimizer& optimizer, const std::string& name) {
  const std::string counter = builder.graph().nodes[builder.node().unit].address + ".updates";
  Block& block = builder.edit(builder.model().ref(builder.model().block_at(counter)));
  block.from_format_1 = [counter, earlier = block.from_format_1, state = state_of(optimizer),
                         weight = builder.node().address + "." + name](const SavedBlocks& saved) {
    for (const auto& [suffix, is_there] : state) {
      if (is_there) saved(weight + suffix);
    }
    return earlier ? earlier(saved) : saved(counter);
  };
}

void add_update(NodeBuilder& builder, const tasks::Optimizer& optimizer, const Flow& weight, const std::string& name) {
  using enum tasks::Method;
  std::vector<BlockRef> state;
  for (const auto& [suffix, is_there] : state_of(optimizer))
    state.push_back(is_there ? builder.add_block(name + suffix, Role::state, weight.value.shape()) : BlockRef{});
  const BlockRef direction = optimizer.method == rmsprop || optimizer.method == adadelta
                                 ? builder.add_block(name + "_direction", Role::scratch, weight.value.shape())
                                 : BlockRef{};
  builder.add_task("update", Stage::update,
                   tasks::UpdateWeight{.optimizer = optimizer,
                                       .weight = weight,
                                       .penalized = name.ends_with("weights"),
                                       .velocity = state[0],
                                       .mean = state[1],
                                       .mean_square = state[2],
                                       .mean_square_step = state[3],
                                       .direction = direction});
  if (optimizer.clip_norm > 0) {
    const BlockRef row_squares = builder.add_block(name + "_row_squares", Role::scratch, {weight.value.rows()});
    builder.add_task("update", Stage::measure,
                     tasks::MeasureGradient{weight.delta, row_squares, optimizer.squared_norm});
  }
}

}  // namespace

bool is_in_network(NodeBuilder& builder) { return builder.unit_context<Training>() != nullptr; }

Property initializer_property() {
  return {.name = "initializer",
          .type = PropertyType::choice,
          .help =
              "how the weights start; auto is he_uniform for relu and its kin, lecun_uniform for lecun_tanh, and "
              "otherwise glorot_uniform",
          .fallback = "auto",
          .choices = {"auto", "glorot_uniform", "glorot_normal", "he_uniform", "he_normal", "lecun_uniform",
                      "lecun_normal", "zeros", "ones"},
          .binds_weights = false};
}

void draw_weights(NodeBuilder& builder, const BlockRef& weights, const std::string& name, Spread spread) {
  const bool normal = spread.normal;
  const auto scale = static_cast<float>(std::sqrt((normal ? 1 : 3) * spread.variance));
  builder.edit(weights).initial = [shape = weights.shape(), key = builder.random_key(name), normal, scale] {
    return std::make_shared<Array>(fill_in_pieces(shape, [=](std::span<float> values, std::int64_t element) {
      for (float& value : values) {
        const kernels::RandomBits bits = kernels::random_bits(key, 0, element++);
        value = scale * (normal ? kernels::unit_normal(bits) : 2 * kernels::unit_uniform(bits.x) - 1);
      }
    }));
  };
}

void start_at(NodeBuilder& builder, const BlockRef& weights, float value) {
  builder.edit(weights).initial = [shape = weights.shape(), value] {
    return std::make_shared<Array>(Array::of_floats(shape, std::vector(element_count(shape), value)));
  };
}

void initialize(NodeBuilder& builder, const BlockRef& weights, const std::string& name, Fan fan, Spread automatic) {
  const auto initializer = builder.properties().choice<Initializer>("initializer");
  if (initializer == Initializer::zeros) return;
  if (initializer == Initializer::ones) return start_at(builder, weights, 1);
  draw_weights(builder, weights, name, initializer == Initializer::automatic ? automatic : spread_of(initializer, fan));
}

void initialize(NodeBuilder& builder, const BlockRef& weights, const std::string& name, Fan fan,
                const tasks::Activation& activation) {
  initialize(builder, weights, name, fan, spread_of(suited_to(activation), fan));
}

NodeId owner_of(const Graph& graph, NodeId id) {
  for (std::set<NodeId> seen; seen.insert(id).second && graph.nodes[id].references.contains("share");)
    id = graph.nodes[id].references.at("share");
  return id;
}

Flow add_trained_weight(NodeBuilder& builder, NodeId owner, const std::string& name, const Shape& shape) {
  Flow weight{builder.add_weight(owner, name, shape), {}};
  auto* training = builder.unit_context<Training>();
  if (training == nullptr) return weight;
  if (builder.graph().nodes[owner].unit == builder.node().unit) {
    weight.delta = builder.add_weight_delta(owner, weight.value, name);
    if (owner == builder.id()) add_update(builder, training->optimizer, weight, name);
    return weight;
  }
  // As in a frozen layer, the gradient is there to be observed, and otherwise dropped.
  weight.delta = builder.add_weight_delta(builder.id(), weight.value, name);
  builder.built().has_trained_weights = false;
  if (training->borrowed.insert(weight.value.id()).second) pass_over_saved_state(builder, training->optimizer, name);
  return weight;
}

BlockRef add_ones(NodeBuilder& builder, const std::string& name, int count) {
  return builder.add_constant(name, Array::of_floats({count}, std::vector<float>(count, 1)));
}

}  // namespace ganglion::nodes
