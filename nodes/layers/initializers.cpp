#include "nodes/layers/initializers.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "nodes/layers/orthogonal.hpp"

namespace ganglion::nodes {
namespace {

enum class Scheme {
  automatic,
  glorot_uniform,
  glorot_normal,
  he_uniform,
  he_normal,
  lecun_uniform,
  lecun_normal,
  zeros,
  ones,
  orthogonal
};

Scheme suited_to(const tasks::Activation& activation) {
  using enum kernels::ActivationKind;
  const kernels::ActivationKind kind = activation.kind;
  const bool rectifies =
      kind == relu || kind == leaky_relu || kind == elu || kind == gelu || kind == silu || kind == softplus;
  return rectifies ? Scheme::he_uniform : kind == lecun_tanh ? Scheme::lecun_uniform : Scheme::glorot_uniform;
}

double variance_of(Scheme scheme, Fan fan) {
  using enum Scheme;
  if (scheme == he_uniform || scheme == he_normal) return 2.0 / fan.in;
  if (scheme == lecun_uniform || scheme == lecun_normal) return 1.0 / fan.in;
  return 2.0 / (fan.in + fan.out);
}

Initializer initializer_of(Scheme scheme, Fan fan) {
  using enum Scheme;
  if (scheme == zeros || scheme == ones) return Initializer::constant(scheme == ones ? 1 : 0);
  const bool is_normal = scheme == glorot_normal || scheme == he_normal || scheme == lecun_normal;
  const double variance = variance_of(scheme, fan);
  return is_normal ? Initializer::normal(std::sqrt(variance)) : Initializer::uniform(std::sqrt(3 * variance));
}

}  // namespace

Property initializer_property() {
  return {.name = "initializer",
          .type = PropertyType::choice,
          .help =
              "how the weights start; auto is he_uniform for relu and similar activations, lecun_uniform for "
              "lecun_tanh, and "
              "otherwise glorot_uniform",
          .fallback = "auto",
          .choices = {"auto", "glorot_uniform", "glorot_normal", "he_uniform", "he_normal", "lecun_uniform",
                      "lecun_normal", "zeros", "ones", "orthogonal"},
          .binds_weights = false};
}

std::optional<Initializer> named_initializer(const std::string& name, Fan fan) {
  const std::vector<std::string> choices = initializer_property().choices;
  const auto found = std::find(choices.begin() + 1, choices.end(), name);
  if (found == choices.end() || name == "orthogonal") return std::nullopt;
  return initializer_of(static_cast<Scheme>(found - choices.begin()), fan);
}

void initialize(NodeBuilder& builder, const BlockRef& weights, Fan fan, Initializer automatic) {
  const auto scheme = builder.properties().choice<Scheme>("initializer");
  if (scheme == Scheme::zeros) return;
  const float gain = builder.properties().has("gain") ? builder.properties().number("gain") : 1;
  if (scheme != Scheme::orthogonal) {
    Initializer start = scheme == Scheme::automatic ? automatic : initializer_of(scheme, fan);
    start.scale *= gain;
    return builder.initialize(weights, start);
  }
  if (builder.model().owner_of(weights.id()) != builder.id()) return;
  Block& block = builder.edit(weights);
  block.initial = [shape = block.shape, key = builder.random_key(block.address.substr(block.address.find('.') + 1)),
                   gain] { return std::make_shared<Array>(orthogonal_values(shape, key, gain)); };
}

void initialize(NodeBuilder& builder, const BlockRef& weights, Fan fan, const tasks::Activation& activation) {
  initialize(builder, weights, fan, initializer_of(suited_to(activation), fan));
}

BlockRef add_ones(NodeBuilder& builder, const std::string& name, int count) {
  BlockRef ones = builder.add_constant(name, Array::of_floats({count}, std::vector<float>(count, 1)));
  builder.edit(ones).is_all_ones = true;
  return ones;
}

}  // namespace ganglion::nodes
