// Darknet builds each recurrent layer from connected ones, and stores those one after another.
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "exchange/from_darknet/layers.hpp"

namespace ganglion::exchange {
namespace {

Source add_layer(const DarknetStep& step, const char* type, std::int64_t outputs,
                 const std::vector<Setting>& settings) {
  Source input = step.input.sample.size() == 3 ? step.blueprint.reshaped(step.input, {step.features()}) : step.input;
  input.sample.back() = outputs;
  return {step.blueprint.add(step.name(step.section.type), type, {input.name}, settings), input.sample};
}

// For each gate in the file's order, the recurrent layer and the input's.
class Gates {
 public:
  Gates(const DarknetStep& step, int count, bool has_inputs_first)
      : step_(step), cells_(step.section.integer("output", 1, 1)) {
    for (const bool of_input : {has_inputs_first, !has_inputs_first}) {
      for (int gate = 0; gate < count; ++gate)
        (of_input ? input_ : recurrent_)
            .push_back(step.weights.take_connected(cells_, of_input ? step.features() : cells_, step.has_norm())
                           .without_norm());
    }
    if (step.has_norm())
      step.blueprint.warn(
          fmt::format("the batch norm in [{}] layers is worked into their weights, so further training goes without it",
                      step.section.type));
  }

  std::int64_t cells() const { return cells_; }

  void give(const std::string& node, const std::string& prefix, const std::vector<int>& order) const {
    Floats input;
    Floats recurrent;
    Floats bias;
    for (const int gate : order) {
      input.insert(input.end(), input_[gate].weights.begin(), input_[gate].weights.end());
      recurrent.insert(recurrent.end(), recurrent_[gate].weights.begin(), recurrent_[gate].weights.end());
      std::ranges::transform(input_[gate].bias, recurrent_[gate].bias, std::back_inserter(bias), std::plus{});
    }
    const std::int64_t rows = std::ssize(order) * cells_;
    step_.give(node, prefix + "input_weights", {rows, step_.features()}, input);
    step_.give(node, prefix + "recurrent_weights", {rows, cells_}, recurrent);
    step_.give(node, prefix + "bias", {rows}, bias);
  }

 private:
  const DarknetStep& step_;
  std::int64_t cells_;
  std::vector<DarknetLayer> recurrent_;
  std::vector<DarknetLayer> input_;
};

}  // namespace

Source darknet_rnn(const DarknetStep& step) {
  const std::int64_t units = step.section.integer("output", 1, 1);
  // Darknet itself has ignored `hidden` since 2017.
  const std::int64_t cells = step.weights.is_of_the_fork() ? step.section.integer("hidden", 1, 1) : units;
  const std::string name = step.section.text("activation", "logistic");
  if (own_activation(name).empty()) refuse("Ganglion's recurrent layers have no activation {}", quoted_start(name));
  if (step.weights.is_of_the_fork() && step.section.integer("logistic", 0) != 0)
    refuse("Ganglion has no counterpart of its 'logistic'");

  std::vector<Setting> settings{{"cells", cells}, {"units", units}, {"activation", own_activation(name)}};
  if (own_activation(name) == "leaky_relu") settings.emplace_back("slope", number_text(slope_of(name)));
  if (step.section.integer("shortcut", 0) != 0) settings.emplace_back("shortcut", "true");
  if (step.has_norm())
    settings.insert(settings.end(), {{"batch_norm", "true"}, {"epsilon", number_text(step.weights.epsilon())}});
  Source output = add_layer(step, "DarknetRNN", units, settings);

  const auto take = [&](const std::string& prefix, std::int64_t outputs, std::int64_t inputs) {
    const DarknetLayer layer = step.weights.take_connected(outputs, inputs, step.has_norm());
    step.give(output.name, prefix + "weights", layer.shape, layer.weights);
    step.give(output.name, prefix + "bias", {outputs}, layer.bias);
    if (layer.norm) step.give_norm(output.name, prefix, *layer.norm, outputs);
  };
  take("input_", cells, step.features());
  take("recurrent_", cells, cells);
  take("output_", units, cells);
  return output;
}

Source darknet_gru(const DarknetStep& step) {
  enum { z, r, candidate, count };
  const Gates gates(step, count, step.weights.has_the_forks_version());
  // The fork ignores `tanh`.
  const bool has_tanh = !step.weights.has_the_forks_version() && step.section.integer("tanh", 0) != 0;
  Source output = add_layer(step, "ClassicGRU", gates.cells(),
                            {{"cells", gates.cells()}, {"activation", has_tanh ? "tanh" : "sigmoid"}});
  gates.give(output.name, "", {r, z});
  gates.give(output.name, "candidate_", {candidate});
  return output;
}

Source darknet_lstm(const DarknetStep& step) {
  enum { i, f, o, g, count };
  const Gates gates(step, count, false);
  Source output = add_layer(step, "LSTM", gates.cells(), {{"cells", gates.cells()}});
  // The fork stores f, i, g, o.
  gates.give(output.name, "",
             step.weights.has_the_forks_version() ? std::vector{1, 0, 2, 3} : std::vector<int>{i, f, g, o});
  return output;
}

}  // namespace ganglion::exchange
