// A layer becomes ONNX's LSTM, GRU or RNN where those can say it, and otherwise a Scan, or for vectors its one
// time step.
#include <numeric>

#include "exchange/to_onnx/writer.hpp"

namespace ganglion::exchange {
namespace {

using It = const Exported&;
using Floats = std::vector<float>;

std::int64_t cells_of(It it) { return it.properties().integer("cells"); }

// Some rows of a weight, each `copies` times in a row.
struct Rows {
  std::string weight;
  std::int64_t first;
  std::int64_t copies = 1;
};

// Each part gives a row for each cell. Without a weight it is zeros, for a bias that we lack.
std::string stacked(It it, const std::string& name, const std::vector<Rows>& parts) {
  Floats all;
  Shape shape{1, std::ssize(parts) * cells_of(it)};
  for (const auto& [weight, first, copies] : parts) {
    const Array values = weight.empty() ? Array::zeros(ElementType::f32, {cells_of(it)}) : it.values(weight);
    const std::int64_t width = weight.ends_with("weights") && weight != "peephole_weights" ? values.shape[1] : 1;
    if (name.ends_with("weights")) shape.resize(3, width);
    for (std::int64_t cell = 0; cell < cells_of(it); ++cell) {
      const auto row = values.values<float>().subspan((first + cell / copies) * width, width);
      all.insert(all.end(), row.begin(), row.end());
    }
  }
  return it.writer.store(it.node.address + "." + name, shape, all);
}

bool takes_vectors(It it) { return it.input_shapes[0].size() == 2; }

// Empty names, for zeros, unless the state lasts.
Names first_states(It it, const Names& names) {
  return lasts_between_steps(it.simulation.model(), it.node) ? it.states(names, {it.block.shape[0], cells_of(it)})
                                                             : Names(names.size());
}

// `step` gets the states and then a time step of the input, and returns the new states. The result is the first state
// at each time step.
std::string through_time(It it, const std::string& projected, const Names& names,
                         const std::function<Names(const Names&)>& step) {
  Names given = first_states(it, names);
  const bool lasts = !given[0].empty();
  GraphWriter& writer = it.writer;
  if (!lasts) {
    const Names shape{writer.add("Shape", {projected}, {{"end", std::int64_t{1}}}), writer.integers({cells_of(it)})};
    given.assign(names.size(),
                 writer.add("ConstantOfShape", {writer.add("Concat", shape, {{"axis", std::int64_t{0}}})}));
  }
  const auto with_output = [&](const Names& before) {
    Names after = step(before);
    after.push_back(after.front());
    return after;
  };
  if (takes_vectors(it)) given.push_back(projected);
  const Names results = takes_vectors(it) ? with_output(given) : writer.scan(given, {projected}, with_output);
  for (std::size_t index = 0; lasts && index < names.size(); ++index) it.keep(names[index], results[index]);
  return results.back();
}

// Runtimes take time first, and a state with an axis for the direction.
std::string add_operator(It it, const std::string& type, Names inputs, onnx::Attributes attributes = {},
                         const std::string& peepholes = "") {
  GraphWriter& writer = it.writer;
  const onnx::Attributes swap{{"perm", Shape{1, 0, 2}}};
  const std::string sequence =
      takes_vectors(it) ? writer.reshaped(it.inputs[0], {1, it.input_shapes[0].back()}) : it.inputs[0];
  inputs.insert(inputs.begin(), writer.add("Transpose", {sequence}, swap));
  inputs.emplace_back();  // the sequences' lengths
  const Names names = type == "LSTM" ? Names{"hidden", "state"} : Names{"hidden"};
  for (const std::string& state : first_states(it, names))
    inputs.push_back(state.empty() ? "" : writer.add("Unsqueeze", {state, writer.integers({0})}));
  const std::size_t lasting = inputs.back().empty() ? 0 : names.size();
  inputs.push_back(peepholes);
  while (inputs.back().empty()) inputs.pop_back();

  attributes["hidden_size"] = cells_of(it);
  const Names results = writer.add_with_outputs(type, inputs, attributes, static_cast<int>(1 + lasting));
  for (std::size_t index = 0; index < lasting; ++index)
    it.keep(names[index], writer.add("Squeeze", {results[index + 1], writer.integers({0})}));
  const std::string outputs =
      writer.add("Transpose", {writer.add("Squeeze", {results[0], writer.integers({1})})}, swap);
  return takes_vectors(it) ? writer.reshaped(outputs, {cells_of(it)}) : outputs;
}

// `gates` gives the rows of a weight or a bias in ONNX's order.
Names operator_weights(It it, const std::function<std::vector<Rows>(const std::string&)>& gates, bool has_two_biases) {
  std::vector<Rows> biases = gates(has_two_biases ? "input_bias" : "bias");
  const std::vector<Rows> second = has_two_biases ? gates("recurrent_bias") : std::vector<Rows>(biases.size());
  biases.insert(biases.end(), second.begin(), second.end());
  return {stacked(it, "input_weights", gates("input_weights")),
          stacked(it, "recurrent_weights", gates("recurrent_weights")), stacked(it, "bias", biases)};
}

// A gate sees the sum over its block's cells, which ONNX's peepholes cannot say.
std::string lstm_with_block_peepholes(It it) {
  GraphWriter& writer = it.writer;
  const std::int64_t cells = cells_of(it);
  const std::int64_t each = it.properties().integer("cells_per_block");
  const std::int64_t blocks = cells / each;
  const std::string projected = writer.add("Add", {it.linear(it.inputs[0], "input_", false), it.weight("bias")});
  return through_time(it, projected, {"hidden", "state"}, [&](const Names& given) -> Names {
    const std::string sums = writer.add("Add", {given[2], it.linear(given[0], "recurrent_", false)});
    const auto by_block = [&](const std::string& row) { return writer.reshaped(row, {blocks, each}); };
    const auto gate = [&](std::int64_t first, std::int64_t peephole, const std::string& state) {
      const std::string weights = by_block(writer.range(it.weight("peephole_weights"), 0, peephole, peephole + 1));
      const std::string seen = writer.add("ReduceSum", {writer.add("Mul", {state, weights}), writer.integers({2})});
      return add_formula(
          writer, "sigmoid(x + seen)",
          {{"x", writer.reshaped(writer.range(sums, 1, first, first + blocks), {blocks, 1})}, {"seen", seen}});
    };
    const std::string before = by_block(given[1]);
    const std::string state = add_formula(writer, "f * before + i * tanh(g)",
                                          {{"i", gate(0, 0, before)},
                                           {"f", gate(blocks, 1, before)},
                                           {"before", before},
                                           {"g", by_block(writer.range(sums, 1, 2 * blocks, 2 * blocks + cells))}});
    const std::string hidden =
        add_formula(writer, "o * tanh(state)", {{"o", gate(2 * blocks + cells, 2, state)}, {"state", state}});
    return {writer.reshaped(hidden, {cells}), writer.reshaped(state, {cells})};
  });
}

std::string lstm(It it) {
  const std::int64_t cells = cells_of(it);
  const std::int64_t each = it.properties().integer("cells_per_block");
  const std::int64_t blocks = cells / each;
  const bool has_peepholes = it.properties().boolean("peepholes");
  if (has_peepholes && each > 1) return lstm_with_block_peepholes(it);
  const auto i_o_f_c = [&](const std::string& name) {
    return std::vector<Rows>{
        {name, 0, each}, {name, 2 * blocks + cells, each}, {name, blocks, each}, {name, 2 * blocks}};
  };
  const std::string peepholes = "peephole_weights";
  return add_operator(
      it, "LSTM", operator_weights(it, i_o_f_c, false), {},
      has_peepholes ? stacked(it, "peepholes", {{peepholes, 0}, {peepholes, 2 * cells}, {peepholes, cells}}) : "");
}

std::string gru(It it) {
  const auto z_r_h = [&](const std::string& name) {
    return std::vector<Rows>{{name, cells_of(it)}, {name, 0}, {name, 2 * cells_of(it)}};
  };
  return add_operator(it, "GRU", operator_weights(it, z_r_h, true), {{"linear_before_reset", std::int64_t{1}}});
}

std::string classic_gru(It it) {
  const auto z_r_h = [&](const std::string& name) {
    return std::vector<Rows>{{name, cells_of(it)}, {name, 0}, {"candidate_" + name, 0}};
  };
  return add_operator(it, "GRU", operator_weights(it, z_r_h, false),
                      {{"activations", Names{"Sigmoid", it.choice("activation") == "tanh" ? "Tanh" : "Sigmoid"}}});
}

std::string rnn(It it) {
  static const std::map<std::string, std::string> known{{"tanh", "Tanh"}, {"sigmoid", "Sigmoid"}, {"relu", "Relu"}};
  if (const auto name = known.find(it.choice("activation")); name != known.end()) {
    const auto whole = [](const std::string& weight) { return std::vector<Rows>{{weight, 0}}; };
    return add_operator(it, "RNN", operator_weights(it, whole, true), {{"activations", Names{name->second}}});
  }
  return through_time(it, it.linear(it.inputs[0], "input_", true), {"hidden"}, [&](const Names& given) -> Names {
    return {it.activated(it.writer.add("Add", {given[1], it.linear(given[0], "recurrent_", true)}))};
  });
}

std::string darknet_rnn(It it) {
  const bool has_norm = it.properties().boolean("batch_norm");
  const auto layer = [&](const std::string& rows, const std::string& prefix) {
    const std::string sum = it.linear(rows, prefix, !has_norm);
    return it.activated(has_norm ? it.normalized(sum, prefix) : sum);
  };
  const std::string states =
      through_time(it, layer(it.inputs[0], "input_"), {"hidden"}, [&](const Names& given) -> Names {
        const std::string sum = it.writer.add("Add", {given[1], layer(given[0], "recurrent_")});
        return {it.properties().boolean("shortcut") ? it.writer.add("Add", {sum, given[0]}) : sum};
      });
  return layer(states, "output_");
}

// The padding comes last, so it changes no output that counts.
template <std::string (*Layer)(It)>
std::string up_to_length(It it) {
  constexpr std::size_t port = 2;
  if (it.inputs[port].empty()) return Layer(it);
  if (lasts_between_steps(it.simulation.model(), it.node))
    refuse("a 'stateful' layer with a 'length' cannot be exported; set 'stateful' to false, or leave 'length' unwired");
  std::vector<float> times(it.block.shape[1]);
  std::iota(times.begin(), times.end(), 0.0F);
  const std::string outputs = Layer(it);
  return add_formula(it.writer, "where(time < length, x, 0)",
                     {{"time", it.writer.store(it.node.address + ".times", {std::ssize(times), 1}, times)},
                      {"length", it.along_rows(port, 3)},
                      {"x", outputs}});
}

}  // namespace

bool lasts_between_steps(const Model& model, const Node& layer) {
  return model.find_block(layer.address + ".hidden")->role == Role::state;
}

Exporters recurrent_exporters() {
  return {{"LSTM", up_to_length<lstm>},
          {"GRU", up_to_length<gru>},
          {"ClassicGRU", up_to_length<classic_gru>},
          {"RNN", up_to_length<rnn>},
          {"DarknetRNN", darknet_rnn}};
}

}  // namespace ganglion::exchange
