#include "nodes/weights.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/philox.hpp"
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
  using enum kernels::Curve;
  const kernels::Curve curve = activation.curve;
  const bool rectifies =
      curve == relu || curve == leaky_relu || curve == elu || curve == gelu || curve == silu || curve == softplus;
  return rectifies             ? Initializer::he_uniform
         : curve == lecun_tanh ? Initializer::lecun_uniform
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

void add_update(NodeBuilder& builder, const tasks::Optimizer& optimizer, const Flow& weight, const std::string& name) {
  using enum tasks::Method;
  const auto companion = [&](const char* suffix, Role role, bool wanted) {
    return wanted ? builder.add_block(name + suffix, role, weight.value.shape()) : BlockRef{};
  };
  const tasks::Method method = optimizer.method;
  builder.add_task("update", Stage::update,
                   tasks::UpdateWeight{
                       .optimizer = optimizer,
                       .weight = weight,
                       .penalized = name.ends_with("weights"),
                       .velocity = companion("_velocity", Role::state, optimizer.momentum > 0),
                       .mean = companion("_mean", Role::state, optimizer.is_adam()),
                       .mean_square = companion("_mean_square", Role::state, method != sgd),
                       .mean_square_step = companion("_mean_square_step", Role::state, method == adadelta),
                       .direction = companion("_direction", Role::scratch, method == rmsprop || method == adadelta)});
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
                      "lecun_normal", "zeros", "ones"}};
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

Flow add_trained_weight(NodeBuilder& builder, NodeId owner, const std::string& name, const Shape& shape) {
  Flow weight{builder.add_weight(owner, name, shape), {}};
  auto* training = builder.unit_context<Training>();
  if (training == nullptr) return weight;
  // The owner updates them if it stands in this network, and otherwise the first layer here that shares them.
  const bool owner_is_here = builder.graph().nodes[owner].unit == builder.node().unit;
  const NodeId updater =
      training->updated_by.try_emplace(weight.value.id(), owner_is_here ? owner : builder.id()).first->second;
  weight.delta = builder.add_weight_delta(updater, weight.value, name);
  if (updater == builder.id()) add_update(builder, training->optimizer, weight, name);
  return weight;
}

BlockRef add_ones(NodeBuilder& builder, const std::string& name, int count) {
  return builder.add_constant(name, Array::of_floats({count}, std::vector<float>(count, 1)));
}

}  // namespace ganglion::nodes
