// Writes NIR's primitives as the text of one Equations node: a population of neurons, or a whole cycle.
#pragma once

#include "exchange/blueprint.hpp"
#include "exchange/from_nir/primitive.hpp"

namespace ganglion::exchange {

class EquationsText {
 public:
  // With `names_parts`, each name starts with that of the primitive that it belongs to.
  EquationsText(Blueprint& blueprint, double dt, bool names_parts)
      : blueprint_(blueprint), dt_(dt), names_parts_(names_parts) {}

  // Each of these three returns the name of a value.
  std::string add_input(const std::string& wire);
  std::string add(const Primitive& it, const std::string& input);
  std::string add_earlier(const Primitive& it);  // its output of the step before

  // For a Delay that holds its input back: its output comes first, and its input at the end of the time step.
  std::string add_held(const Primitive& delay);
  void hold(const Primitive& delay, const std::string& input);

  // Returns the name of the node. A wire can carry each of the `outputs`.
  std::string finish(const std::string& hint, const std::vector<std::string>& outputs);

 private:
  std::string claim(const std::string& name);
  std::string claim(const Primitive& it, const std::string& key);
  std::string add_values(const Primitive& it, const std::string& key, const std::vector<double>& values, bool learns);
  std::string add_weights(const std::string& name, const Shape& shape, const std::vector<double>& values, bool learns);
  std::string add_state(const Primitive& it, const std::string& key, const Shape& shape, const std::string& start = "");
  std::string assign(const Primitive& it, const std::string& key, const std::string& formula);
  std::string time_step();
  std::string share_of_step(const Primitive& it, const std::string& tau);
  std::string add_neurons(const Primitive& it, const std::string& input);
  std::string add_matrix(const Primitive& it, const std::string& input);
  std::vector<double> steps_of(const Primitive& delay);
  std::string read_queue(const Primitive& delay, const std::vector<double>& steps, int first);

  Blueprint& blueprint_;
  double dt_;
  bool names_parts_;
  std::set<std::string> names_;
  std::vector<std::string> input_names_;
  std::vector<std::string> wires_;
  yaml::Value constants_ = yaml::Value::map(true);
  yaml::Value weights_ = yaml::Value::map();
  yaml::Value states_ = yaml::Value::map();
  std::map<std::string, Array> values_;
  std::string code_;
  std::map<std::string, std::string> outputs_;  // these three are by the names of the primitives
  std::map<std::string, std::string> earlier_;
  std::map<std::string, std::pair<std::string, std::int64_t>> queues_;  // with their lengths
};

bool is_population(const Primitive& it);

// The formula of a value in another shape, in a node that has sequences.
std::string reshaped_text(const std::string& value, const Shape& from, const Shape& to);

}  // namespace ganglion::exchange
