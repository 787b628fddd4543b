// A network that an importer puts together, with its weights.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "formats/arrays/array.hpp"
#include "formats/yaml/yaml.hpp"

namespace ganglion::exchange {

struct Setting {
  Setting(std::string key, yaml::Value value) : key(std::move(key)), value(std::move(value)) {}
  Setting(std::string key, const std::string& text) : Setting(std::move(key), yaml::Value::scalar(text)) {}
  Setting(std::string key, std::int64_t number) : Setting(std::move(key), std::to_string(number)) {}
  Setting(std::string key, const Shape& sizes);

  // One number if all are equal.
  static Setting of_sides(std::string key, const Shape& sizes);

  std::string key;
  yaml::Value value;
};

// With the digits that a float needs, and in brackets if a formula would want them.
std::string number_text(double value);

// A wire from one of its nodes, with the shape of a sample there.
struct Source {
  std::string name;
  Shape sample;
};

class Blueprint {
 public:
  struct Part {
    std::string name;
    std::string type;
    std::vector<std::string> inputs;
    yaml::Value settings;
    Shape sample;                          // of an Activation
    std::vector<std::string> input_names;  // of equations, or the ports if one is left out
    std::vector<Shape> input_samples;      // if it was added with them
  };

  Source add_data(const Shape& sample);

  // The name is `hint` if that is free and plain. Returns it.
  std::string add(const std::string& hint, const std::string& type, const std::vector<std::string>& inputs,
                  const std::vector<Setting>& settings = {});
  std::string add_reading(const std::string& hint, const std::string& type, const std::vector<Source>& inputs,
                          const std::vector<Setting>& settings = {});
  void set(const std::string& node, const Setting& setting) { part(node).settings.set(setting.key, setting.value); }
  void freeze(const std::string& node) {
    part(node).settings.map_at("tasks", true).set("update", yaml::Value::scalar("false"));
  }
  Part& part(const std::string& node) { return parts_[places_.at(node)]; }

  // Wires that name only the node follow it.
  void rename(const std::string& node, const std::string& hint);

  // Null for a Dataset, or for a wire that names a block.
  const Part* find(const std::string& node) const {
    return places_.contains(node) ? &parts_[places_.at(node)] : nullptr;
  }

  // Null unless there is such a node of this type.
  const yaml::Value* settings_of(const std::string& node, const std::string& type) const;

  template <class Real>
  void give(const std::string& node, const std::string& block, const Shape& shape, const std::vector<Real>& values) {
    weights_[node][block] = Array::of_floats(shape, std::vector<float>(values.begin(), values.end()));
  }

  std::map<std::string, Array>& weights_of(const std::string& node) { return weights_[node]; }

  // Each adds a node only if it must.
  Source reshaped(const Source& source, const Shape& sample);
  Source formula(const std::string& hint, const std::string& text, const std::vector<Source>& inputs,
                 const Shape& sample);

  // A layer takes the activation as its own if `joins_layer`, and if it has room for one.
  Source activated(const Source& source, const std::string& activation, bool joins_layer, double slope = 0);

  // The first is named `result`.
  void add_result(const Source& source) { results_.push_back(source); }
  void warn(const std::string& warning) { warnings_.insert(warning); }

  const std::vector<Source>& data() const { return data_; }
  const std::vector<Source>& results() const { return results_; }
  const std::set<std::string>& warnings() const { return warnings_; }

  // Those that lead to a result, the loss or an Assert, in their order.
  std::vector<Part> needed_parts() const;

  // Of those parts, by their addresses in the project.
  std::map<std::string, Array> weights() const;

  bool equals(const Blueprint& other) const;

  std::int64_t batch = 1;
  bool has_sequences = false;          // of any length, so the data alone says how long
  std::set<std::string> data_of_ones;  // whose stand-in cannot be zeros, as a mask's cannot
  std::size_t learned_result = 0;      // the one that a loss reads
  Source loss_input;                   // without a name if there is no loss

 private:
  std::string free_name(const std::string& stem) const;

  std::vector<Source> data_;
  std::vector<Part> parts_;
  std::map<std::string, std::size_t> places_;
  std::map<std::string, std::map<std::string, Array>> weights_;
  std::vector<Source> results_;
  std::set<std::string> warnings_;
};

// Letters, digits and underscores. The name of the type stands in for a hint that has none.
std::string plain_name(const std::string& hint, const std::string& type);

// "data", "data_2" and so on.
std::string numbered_name(const std::string& name, std::size_t index);

}  // namespace ganglion::exchange
