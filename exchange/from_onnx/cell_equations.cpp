#include "exchange/from_onnx/cell_equations.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace ganglion::exchange {
namespace {

// In each, {0}, {1} and {2} are the activations.
constexpr const char* lstm_code = R"(gates = drive + h @ recurrent_weights.T + recurrent_bias
c = {0}(gates[:, 2*n:3*n]) * c + {0}(gates[:, :n]) * {1}(gates[:, 3*n:])
h = {0}(gates[:, n:2*n]) * {2}(c)
)";

constexpr const char* peephole_lstm_code = R"(gates = drive + h @ recurrent_weights.T + recurrent_bias
forget = {0}(gates[:, 2*n:3*n] + peephole_weights[2] * c)
c = forget * c + {0}(gates[:, :n] + peephole_weights[0] * c) * {1}(gates[:, 3*n:])
h = {0}(gates[:, n:2*n] + peephole_weights[1] * c) * {2}(c)
)";

constexpr const char* gru_code = R"(echo = h @ recurrent_weights.T + recurrent_bias
gates = {0}(drive[:, :2*n] + echo[:, :2*n])
h = gates[:, :n] * h + (1 - gates[:, :n]) * {1}(drive[:, 2*n:] + gates[:, n:] * echo[:, 2*n:])
)";

constexpr const char* classic_gru_code =
    R"(gates = {0}(drive[:, :2*n] + h @ recurrent_weights[:2*n].T + recurrent_bias[:2*n])
echo = (gates[:, n:] * h) @ recurrent_weights[2*n:].T + recurrent_bias[2*n:]
h = gates[:, :n] * h + (1 - gates[:, :n]) * {1}(drive[:, 2*n:] + echo)
)";

constexpr const char* rnn_code = "h = {0}(drive + h @ recurrent_weights.T + recurrent_bias)\n";

std::string step_of(const Operation& operation, const StartedCell& cell) {
  static const std::set<std::string> known{"tanh", "sigmoid", "relu", "softplus"};
  if (!std::ranges::all_of(cell.curves, [](const std::string& curve) { return known.contains(curve); }))
    refuse("Ganglion has no such layer with the activations {}", list_text(cell.curves));
  operation.require("input_forget", 0);
  const char* code = rnn_code;
  if (cell.gates == 3) code = operation.integer("linear_before_reset", 0) != 0 ? gru_code : classic_gru_code;
  if (cell.gates == 4) code = cell.has_peepholes ? peephole_lstm_code : lstm_code;
  std::vector<std::string> curves = cell.curves;
  curves.resize(3);
  return "drive = x @ input_weights.T + input_bias\n" +
         fmt::format(fmt::runtime(code), curves[0], curves[1], curves[2]);
}

void declare_array(yaml::Value& arrays, const std::string& name, const Shape& shape) {
  arrays.map_at(name, true).set("shape", Setting("", shape).value);
}

}  // namespace

std::string add_cell_equations(const Operation& operation, const StartedCell& cell) {
  const std::int64_t rows = cell.gates * cell.cells;
  yaml::Value weights = yaml::Value::map();
  declare_array(weights, "input_weights", {rows, cell.input.sample[1]});
  declare_array(weights, "recurrent_weights", {rows, cell.cells});
  declare_array(weights, "input_bias", {rows});
  declare_array(weights, "recurrent_bias", {rows});
  if (cell.has_peepholes) declare_array(weights, "peephole_weights", {3, cell.cells});

  std::vector<std::string> wires{cell.input.name};
  std::vector<std::string> names{"x"};
  yaml::Value state = yaml::Value::map();
  yaml::Value outputs = yaml::Value::list({});
  std::string code;
  const auto add_state = [&](const std::string& name, const Source& first) {
    declare_array(state, name, {cell.cells});
    outputs.items.push_back(yaml::Value::scalar(name));
    if (first.name.empty()) return;
    wires.push_back(first.name);
    names.push_back("first_" + name);
    code += fmt::format("{0} = where(started, {0}, first_{0})\n", name);
  };
  add_state("h", cell.first_hidden);
  if (cell.gates == 4) add_state("c", cell.first_state);
  declare_array(state, "started", {1});
  code += "started = 1\n" + step_of(operation, cell);

  std::vector<Setting> settings{{"sequences", yaml::Value::list({yaml::Value::scalar("x")})},
                                {"weights", weights},
                                {"state", state},
                                {"code", code},
                                {"outputs", outputs}};
  if (cell.gates > 1) {
    yaml::Value constants = yaml::Value::map(true);
    constants.set("n", Setting("", cell.cells).value);
    settings.emplace(settings.begin() + 1, "constants", constants);
  }
  std::string node = operation.blueprint.add(folded(operation.node.type), "Equations", wires, settings);
  operation.blueprint.part(node).input_names = names;
  return node;
}

}  // namespace ganglion::exchange
