// A NIR graph becomes a network that takes whole sequences. What lies on no cycle is a node of its own, so a layer
// works on all time steps at once. The primitives of a cycle must take each time step together, and become one node.
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "exchange/from_nir/equations.hpp"
#include "exchange/importers.hpp"
#include "exchange/learning.hpp"
#include "exchange/nir_time.hpp"

namespace ganglion::exchange {
namespace {

using NodeNames = std::vector<std::string>;

class NirImport {
 public:
  NirImport(const ImportRequest& request, nir::Graph graph) : request_(request), graph_(std::move(graph)) {}

  Blueprint run() {
    require_known_nodes(graph_);
    const NodeNames inputs = graph_.nodes_of_type("Input");
    const NodeNames outputs = graph_.nodes_of_type("Output");
    if (inputs.empty() || outputs.empty()) refuse("the graph has no {}", inputs.empty() ? "Input" : "Output");
    for (const std::string& name : inputs) settle(name, {});
    check_edges();
    choose_time_step();
    closing_ = closing_edges(graph_, dt_);
    for (const std::string& name : ambiguous_cycles(graph_, dt_)) {
      blueprint_.warn(fmt::format(
          "a cycle has several entries and no Delay, so what returns to {} comes a step late; other programs may "
          "choose another place",
          quoted_start(name)));
    }
    blueprint_.has_sequences = true;
    add_data(inputs);
    for (const NodeNames& members : components()) {
      const bool is_cycle = members.size() > 1 || std::ranges::count(graph_.sources_of(members[0]), members[0]) > 0;
      const Primitive& first = primitives_.at(members[0]);
      if (is_cycle || !at(first.name, [&] { return add_layer(first); })) add_equations(members, is_cycle);
    }
    for (const std::string& name : outputs) blueprint_.add_result(wires_.at(name));
    if (request_.loss)
      blueprint_.loss_input = takes_classes(*request_.loss) ? add_scores(outputs[0]) : wires_.at(outputs[0]);
    return std::move(blueprint_);
  }

 private:
  template <class Action>
  std::invoke_result_t<Action> at(const std::string& name, Action action) const {
    try {
      return action();
    } catch (const InputError& error) {
      refuse("the {} {}: {}", graph_.nodes.at(name).type, quoted_start(name), error.what());
    }
  }

  void settle(const std::string& name, const Shape& given) {
    if (primitives_.contains(name)) return;
    const Primitive& it =
        primitives_.emplace(name, at(name, [&] { return Primitive(name, graph_.nodes.at(name), given); }))
            .first->second;
    for (const std::string& target : graph_.targets_of(name)) settle(target, it.output);
    finished_.push_back(name);
  }

  void check_edges() const {
    for (const auto& [name, node] : graph_.nodes) {
      if (!primitives_.contains(name))
        refuse("no path leads from an Input to the {} {}", node.type, quoted_start(name));
    }
    for (const nir::Edge& edge : graph_.edges) {
      const Shape& given = primitives_.at(edge.from).output;
      if (const Shape& taken = primitives_.at(edge.to).input; without_ones(given) != without_ones(taken))
        refuse("{} takes the shape {}, and {} gives {}", quoted_start(edge.to), shape_text(taken),
               quoted_start(edge.from), shape_text(given));
    }
  }

  void choose_time_step() {
    dt_ = request_.dt.value_or(graph_.dt.value_or(usual_time_step(graph_)));
    require_time_step(dt_);
    if (!request_.dt && !graph_.dt)
      blueprint_.warn(fmt::format(
          "the file does not give its time step, so a step is {} s; give the seconds a step (--dt) for another", dt_));
  }

  void add_data(const NodeNames& inputs) {
    std::optional<std::int64_t> steps;
    for (const auto& [name, shape] : shapes_by_input(request_.shapes, inputs)) {
      const Shape& own = primitives_.at(name).output;
      const bool fits = shape.size() == 1 || without_ones({shape.begin() + 1, shape.end()}) == without_ones(own);
      if (!fits || steps.value_or(shape[0]) != shape[0])
        refuse(
            "the shape (--shape) needs the number of time steps, the same for all inputs, alone or before the sizes {} "
            "of {}",
            shape_text(own), quoted_start(name));
      steps = shape[0];
    }
    time_steps_ = steps.value_or(time_steps_);
    for (const std::string& name : inputs)
      wires_[name] = blueprint_.add_data(with_time(primitives_.at(name).output, time_steps_));
  }

  // Those that reach each other, by Kosaraju's algorithm. Each comes after all that feed it.
  std::vector<NodeNames> components() const {
    std::vector<NodeNames> all;
    std::set<std::string> placed;
    for (auto root = finished_.rbegin(); root != finished_.rend(); ++root) {
      if (!placed.insert(*root).second) continue;
      NodeNames& members = all.emplace_back(NodeNames{*root});
      for (std::size_t index = 0; index < members.size(); ++index) {
        for (const std::string& source : graph_.sources_of(members[index])) {
          if (placed.insert(source).second) members.push_back(source);
        }
      }
    }
    return all;
  }

  static Shape with_time(Shape shape, std::int64_t steps) {
    shape.insert(shape.begin(), steps);
    return shape;
  }

  // The project leaves the number of time steps to its data.
  Source in_shape(const Source& source, const Shape& shape, const std::string& hint = "") {
    if (source.sample == with_time(shape, time_steps_)) return source;
    return {blueprint_.add(hint, "Reshape", {source.name}, {{"shape", with_time(shape, -1)}}),
            with_time(shape, time_steps_)};
  }

  Source input_of(const Primitive& it) {
    NodeNames parts;
    for (const std::string& source : graph_.sources_of(it.name))
      parts.push_back(in_shape(wires_.at(source), it.input).name);
    return {parts.size() == 1 ? parts[0] : blueprint_.add(it.name + "_input", "Join", parts, {{"operation", "add"}}),
            with_time(it.input, time_steps_)};
  }

  std::string add_dense(const Primitive& it) {
    std::string name = blueprint_.add(it.name, "Dense", {input_of(it).name}, {{"units", it.output[0]}});
    blueprint_.give(name, "weights", {it.output[0], it.input[0]}, it.parameter("weight").numbers);
    if (it.type() == "Linear") blueprint_.set(name, {"use_bias", "false"});
    if (it.type() == "Affine") blueprint_.give(name, "bias", it.output, it.each("bias"));
    return name;
  }

  std::string add_window(const Primitive& it, const std::string& images) {
    const NirWindow& window = it.window;
    const bool is_padded = window.padding != Shape(4, 0);
    std::vector<Setting> settings{Setting::of_sides("size", window.size), Setting::of_sides("stride", window.stride)};
    if (it.type() == "AvgPool2d" && !is_padded) {
      settings.insert(settings.begin(), {"kind", "average"});
      return blueprint_.add(it.name, "Pooling", {images}, settings);
    }
    settings.insert(settings.begin(), {"filters", it.output[0]});
    if (is_padded) settings.push_back(Setting::of_sides("padding", window.padding));
    if (window.dilation != Shape{1, 1}) settings.push_back(Setting::of_sides("dilation", window.dilation));
    const bool pools = it.type().ends_with("Pool2d");
    const std::int64_t channels = pools ? 1 : it.parameter("weight").shape[1];
    if (channels < it.input[0]) settings.emplace_back("groups", it.input[0] / channels);
    std::string name = blueprint_.add(it.name, "Convolution", {images}, settings);
    const Shape shape{it.output[0], channels, window.size[0], window.size[1]};
    if (!pools) {
      blueprint_.give(name, "weights", shape, it.parameter("weight").numbers);
      blueprint_.give(name, "bias", {std::ssize(it.parameter("bias").numbers)}, it.parameter("bias").numbers);
      return name;
    }
    // A Pooling has no sum, and leaves the padding out of its average.
    const double weight = it.type() == "SumPool2d" ? 1 : 1 / static_cast<double>(element_count(window.size));
    limits::require_memory(element_count(shape) * sizeof weight, "its window");
    blueprint_.set(name, {"use_bias", "false"});
    blueprint_.freeze(name);
    blueprint_.give(name, "weights", shape, std::vector(element_count(shape), weight));
    return name;
  }

  // False if it needs equations.
  bool add_layer(const Primitive& it) {
    if (it.type() == "Output" || it.type() == "Flatten") {
      wires_[it.name] = in_shape(input_of(it), it.output, it.name);
    } else if (it.is_linear()) {
      wires_[it.name] = {add_dense(it), with_time(it.output, time_steps_)};
    } else if (it.has_window()) {
      const auto as_image = [](const Shape& shape) { return shape.size() == 3 ? shape : Shape{shape[0], 1, shape[1]}; };
      const std::string name = add_window(it, in_shape(input_of(it), as_image(it.input)).name);
      wires_[it.name] = in_shape({name, with_time(as_image(it.output), time_steps_)}, it.output);
    }
    return wires_.contains(it.name);
  }

  // The text of one node while it is written, with the names that it has given to the primitives' outputs.
  struct Group {
    const NodeNames& members;
    EquationsText text;
    std::map<std::string, std::string> values;

    bool contains(const std::string& name) const { return std::ranges::count(members, name) > 0; }
  };

  std::string sum_for(Group& group, const Primitive& it) {
    NodeNames parts;
    for (const std::string& name : graph_.sources_of(it.name)) {
      const Primitive& source = primitives_.at(name);
      const std::string value = !group.contains(name)                ? group.text.add_input(wires_.at(name).name)
                                : closing_.contains({name, it.name}) ? group.text.add_earlier(source)
                                                                     : value_of(group, source);
      parts.push_back(reshaped_text(value, source.output, it.input));
    }
    return fmt::format("{}", fmt::join(parts, " + "));
  }

  std::string value_of(Group& group, const Primitive& it) {
    if (group.values.contains(it.name)) return group.values.at(it.name);
    const std::string input = sum_for(group, it);
    return group.values[it.name] = at(it.name, [&] { return group.text.add(it, input); });
  }

  void add_equations(const NodeNames& members, bool is_cycle) {
    Group group{members, {blueprint_, dt_, members.size() > 1}, {}};
    NodeNames held = members;
    std::erase_if(held, [&](const std::string& name) { return !is_cycle || !holds_back(graph_.nodes.at(name), dt_); });
    for (const std::string& name : held)
      group.values[name] = at(name, [&] { return group.text.add_held(primitives_.at(name)); });
    NodeNames outputs;
    for (const std::string& name : members) {
      const std::string value = value_of(group, primitives_.at(name));
      if (!std::ranges::all_of(graph_.targets_of(name),
                               [&](const std::string& target) { return group.contains(target); }))
        outputs.push_back(value);
    }
    for (const std::string& name : held) group.text.hold(primitives_.at(name), sum_for(group, primitives_.at(name)));

    const auto named =
        std::ranges::find_if(members, [&](const std::string& name) { return is_population(primitives_.at(name)); });
    const std::string node = group.text.finish(named != members.end() ? *named : members[0], outputs);
    for (const auto& [name, value] : group.values)
      wires_[name] = {outputs.size() > 1 ? fmt::format("{}.{}", node, value) : node,
                      with_time(primitives_.at(name).output, time_steps_)};
  }

  // The class of a whole sequence is that with the most spikes, or with the highest mean voltage.
  Source add_scores(const std::string& output) {
    const std::string& type = graph_.nodes.at(graph_.sources_of(output)[0]).type;
    const Shape classes{element_count(primitives_.at(output).output)};
    const std::string code =
        fmt::format("scores = {}(x, axis=1)", type.ends_with("IF") || type == "Threshold" ? "sum" : "mean");
    const std::string name =
        blueprint_.add("scores", "Equations", {in_shape(wires_.at(output), classes).name},
                       {{"code", code}, {"outputs", yaml::Value::list({yaml::Value::scalar("scores")})}});
    blueprint_.part(name).input_names = {"x"};
    return {name, classes};
  }

  const ImportRequest& request_;
  nir::Graph graph_;
  double dt_ = 0;
  std::int64_t time_steps_ = 100;
  std::map<std::string, Primitive> primitives_;
  NodeNames finished_;  // in the order in which a search from the inputs leaves them
  std::set<nir::Edge> closing_;
  std::map<std::string, Source> wires_;
  Blueprint blueprint_;
};

}  // namespace

Blueprint read_nir(const ImportRequest& request) {
  try {
    return NirImport(request, nir::read(request.model)).run();
  } catch (const InputError& error) {
    refuse("{}: {}", request.model.string(), error.what());
  }
}

}  // namespace ganglion::exchange
