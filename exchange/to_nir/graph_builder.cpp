#include "exchange/to_nir/graph_builder.hpp"

#include "exchange/blueprint.hpp"
#include "exchange/nir_time.hpp"

namespace ganglion::exchange::to_nir {
namespace {

// The first and the last of the axes that become one, if that gives the shape.
std::optional<std::pair<std::int64_t, std::int64_t>> flattened_axes(const Shape& from, const Shape& to) {
  const std::int64_t merged = std::ssize(from) - std::ssize(to);
  for (std::int64_t first = 0; merged > 0 && first < std::ssize(to); ++first) {
    Shape shape = from;
    shape.erase(shape.begin() + first, shape.begin() + first + merged);
    shape[first] = element_count({from.begin() + first, from.begin() + first + merged + 1});
    if (shape == to) return std::pair(first, first + merged + 1 == std::ssize(from) ? -1 : first + merged);
  }
  return std::nullopt;
}

}  // namespace

Sum operator+(Sum a, const Sum& b) {
  a.nodes.insert(a.nodes.end(), b.nodes.begin(), b.nodes.end());
  a.constant = a.constant + b.constant;
  return a;
}

hdf5::Dataset floats_of(const Pattern& values, const Shape& shape) {
  hdf5::Dataset dataset{shape, std::vector<double>(element_count(shape))};
  const std::size_t count = dataset.numbers.size();
  if (!values.all([](double value) { return std::isfinite(static_cast<float>(value)); }))
    refuse("one of its parameters would not be finite in NIR");
  for (std::size_t index = 0; index < std::lcm(count, values.size()); ++index) {
    if (index < count) dataset.numbers[index] = values[index] + 0.0;  // without the sign of a zero
    if (values[index] != values[index % count]) refuse("it treats the rows of a batch, or its time steps, differently");
  }
  return dataset;
}

hdf5::Dataset whole_number_of(std::int64_t number) { return {{}, {static_cast<double>(number)}, {}, true}; }

hdf5::Dataset whole_numbers_of(const Shape& numbers) {
  return {{std::ssize(numbers)}, {numbers.begin(), numbers.end()}, {}, true};
}

Sum GraphBuilder::on_behalf_of(const std::string& address, const Feed& action) {
  const std::string outer = std::exchange(owner_, address);
  try {
    Sum sum = action();
    owner_ = outer;
    return sum;
  } catch (const Refusal&) {
    throw;
  } catch (const InputError& error) {
    throw Refusal(fmt::format("'{}' cannot be exported: {}", address, error.what()));
  }
}

Sum GraphBuilder::add(const std::string& hint, Part part) {
  const bool is_end = part.node.type == "Input" || part.node.type == "Output";
  std::string stem = is_end ? hint : plain_name(hint, part.node.type);
  if (!is_end && (stem.starts_with("input") || stem.starts_with("output"))) stem = "node_" + stem;
  std::string name = stem;
  for (std::size_t index = 1; parts_.contains(name); ++index) name = numbered_name(stem, index);
  part.owner = owner_;
  if (part.feed) unconnected_.push_back(name);
  graph_.nodes[name] = std::exchange(part.node, {});
  parts_[name] = std::move(part);
  return {{name}};
}

Sum GraphBuilder::add_input(const std::string& address, const Shape& shape) {
  return add("input",
             {{"Input", {{"shape", whole_numbers_of(shape)}, {"metadata/block", {.texts = {address}}}}}, shape, shape});
}

void GraphBuilder::add_output(const std::string& address, const Shape& shape, const Feed& feed) {
  add("output",
      {{"Output", {{"shape", whole_numbers_of(shape)}, {"metadata/block", {.texts = {address}}}}}, shape, shape, feed});
}

Sum GraphBuilder::add_matrix(const std::string& hint, const Pattern& matrix, const Shape& shape,
                             const std::optional<Pattern>& bias, const Feed& feed) {
  nir::Node node{bias ? "Affine" : "Linear"};
  node.parameters["weight"] = floats_of(matrix, shape);
  if (bias) node.parameters["bias"] = floats_of(*bias, {shape[0]});
  return add(hint, {std::move(node), {shape[1]}, {shape[0]}, feed});
}

Sum GraphBuilder::add_delay(const std::string& hint, const Pattern& steps, const Shape& shape, const Feed& feed) {
  nir::Node node{"Delay"};
  node.parameters["delay"] = floats_of(steps, shape);
  return add(hint, {std::move(node), shape, shape, feed});
}

Sum GraphBuilder::scaled(const std::string& hint, const Sum& sum, const Pattern& factor, const Shape& shape,
                         bool may_fold) {
  if (factor.is(1)) return sum;
  Sum constant{{}, factor * sum.constant};
  if (sum.nodes.empty()) return constant;
  nir::Node node{"Scale"};
  node.parameters["scale"] = floats_of(factor, shape);
  return constant + add(hint, {std::move(node), shape, shape, [nodes = sum.nodes] { return Sum{nodes}; }, may_fold});
}

std::string GraphBuilder::in_shape(const std::string& source, const Shape& shape) {
  Part& given = parts_.at(source);
  if (given.output == shape) return source;
  if (const auto axes = flattened_axes(given.output, shape)) {
    nir::Node node{"Flatten"};
    node.parameters = {{"input_type", whole_numbers_of(given.output)},
                       {"start_dim", whole_number_of(axes->first)},
                       {"end_dim", whole_number_of(axes->second)}};
    std::string name = add("flatten", {std::move(node), given.output, shape}).nodes[0];
    graph_.edges.push_back({source, name});
    return name;
  }
  if (graph_.nodes.at(source).type != "Input" || !graph_.targets_of(source).empty() ||
      element_count(given.output) != element_count(shape))
    refuse("it takes the shape {} from one of {}, and NIR can only flatten", shape_text(shape),
           shape_text(given.output));
  given.output = shape;
  graph_.nodes.at(source).parameters["shape"] = whole_numbers_of(shape);
  return source;
}

void GraphBuilder::connect(const std::string& name) {
  Part& part = parts_.at(name);
  const Sum sum = part.feed();
  // NIR would take such a node for an input.
  if (sum.nodes.empty()) refuse("nothing that changes drives it, and every part of a NIR graph needs an input");
  part.constant = Pattern(floats_of(sum.constant, part.input).numbers);
  for (const std::string& source : std::set(sum.nodes.begin(), sum.nodes.end())) {
    // An edge cannot be there twice.
    const auto times = static_cast<double>(std::ranges::count(sum.nodes, source));
    const Sum once = scaled(source + "_times", {{source}}, times, part.input, true);
    const std::string from = in_shape(once.nodes[0], part.input);
    graph_.edges.push_back({from, name});
  }
}

void GraphBuilder::connect() {
  for (; !unconnected_.empty(); unconnected_.pop_front()) {
    const std::string name = unconnected_.front();
    on_behalf_of(parts_.at(name).owner, [&] {
      connect(name);
      return Sum{};
    });
  }
}

void GraphBuilder::number_inputs(const std::vector<std::string>& order) {
  const std::vector<std::string> names = graph_.nodes_of_type("Input");
  std::map<std::string, std::string> renamed;
  std::map<std::string, std::pair<nir::Node, Part>> inputs;
  for (std::size_t index = 0; index < order.size(); ++index) {
    renamed[order[index]] = names[index];
    inputs[names[index]] = {graph_.nodes.at(order[index]), parts_.at(order[index])};
  }
  for (const auto& [name, input] : inputs) std::tie(graph_.nodes[name], parts_[name]) = input;
  for (nir::Edge& edge : graph_.edges) {
    if (renamed.contains(edge.from)) edge.from = renamed.at(edge.from);
  }
}

// Empty unless the source has weights that serve one target alone, and the values are alike within each of its maps.
std::optional<Pattern> GraphBuilder::for_each_filter(const std::string& source, const Pattern& values) const {
  if (!graph_.nodes.at(source).parameters.contains("weight") || graph_.targets_of(source).size() != 1)
    return std::nullopt;
  const Shape& shape = parts_.at(source).output;
  const std::int64_t pixels = element_count(shape) / shape[0];
  std::vector<double> each(shape[0]);
  for (std::int64_t index = 0; index < shape[0] * pixels; ++index) {
    if (index % pixels == 0) each[index / pixels] = values[index];
    if (each[index / pixels] != values[index]) return std::nullopt;
  }
  return Pattern(std::move(each));
}

void GraphBuilder::fold_constant(const std::string& name) {
  Pattern& constant = parts_.at(name).constant;
  for (const std::string& source : graph_.sources_of(name)) {
    const std::optional<Pattern> each = constant.is(0) ? std::nullopt : for_each_filter(source, constant);
    if (!each) continue;
    nir::Node& node = graph_.nodes.at(source);
    const Pattern bias = node.type == "Linear" ? Pattern() : Pattern(node.parameters.at("bias").numbers);
    node.parameters["bias"] = floats_of(bias + *each, {parts_.at(source).output[0]});
    if (node.type == "Linear") node.type = "Affine";
    constant = 0;
  }
}

void GraphBuilder::bypass(const std::string& name) {
  const std::string source = graph_.sources_of(name)[0];
  std::erase(graph_.edges, nir::Edge{source, name});
  for (nir::Edge& edge : graph_.edges) {
    if (edge.from == name) edge.from = source;
  }
}

// Few chips and programs have a Scale.
void GraphBuilder::fold_scale(const std::string& name) {
  const std::vector<std::string> sources = graph_.sources_of(name);
  if (!parts_.at(name).may_fold || sources.size() != 1) return;
  const auto each = for_each_filter(sources[0], Pattern(graph_.nodes.at(name).parameters.at("scale").numbers));
  if (!each) return;
  for (auto& [key, values] : graph_.nodes.at(sources[0]).parameters) {
    for (std::size_t index = 0; (key == "weight" || key == "bias") && index < values.numbers.size(); ++index)
      values.numbers[index] *= (*each)[index / (values.numbers.size() / each->size())];
  }
  bypass(name);
  graph_.nodes.erase(name);
}

// NIR has no constants, but a leaky integrator without resistance stays at its leak.
void GraphBuilder::add_constant_source(const std::string& name) {
  const Part& part = parts_.at(name);
  if (part.constant.is(0)) return;
  nir::Node node{"LI"};
  node.parameters = {{"tau", floats_of(1, part.input)},
                     {"r", floats_of(0, part.input)},
                     {"v_leak", floats_of(part.constant, part.input)}};
  const std::string constant = add("constant", {std::move(node), part.input, part.input}).nodes[0];
  graph_.edges.insert(graph_.edges.end(), {{graph_.sources_of(name)[0], constant}, {constant, name}});
}

// Other programs have no Delay, but take a step to go round a cycle. So it goes where that step would take its place.
void GraphBuilder::drop_closing_delays() {
  std::set<nir::Edge> closing;
  for (const std::string& name : graph_.nodes_of_type("Delay")) {
    const std::vector<std::string> sources = graph_.sources_of(name);
    if (sources.size() != 1 || !Pattern(graph_.nodes.at(name).parameters.at("delay").numbers).is(1)) continue;
    std::set<nir::Edge> wanted = closing;
    for (const std::string& target : graph_.targets_of(name)) wanted.insert({sources[0], target});
    const std::vector<nir::Edge> before = graph_.edges;
    bypass(name);
    const bool has_no_twins = std::set(graph_.edges.begin(), graph_.edges.end()).size() == graph_.edges.size();
    const bool keeps_others = std::ranges::none_of(closing, [&](const nir::Edge& edge) { return edge.to == name; });
    if (has_no_twins && keeps_others && closing_edges(graph_, 1) == wanted && ambiguous_cycles(graph_, 1).empty()) {
      closing = wanted;
      graph_.nodes.erase(name);
    } else {
      graph_.edges = before;
    }
  }
}

nir::Graph GraphBuilder::finish(std::optional<double> dt) {
  for (const std::string& name : graph_.nodes_of_type("Scale")) fold_scale(name);
  for (const auto& [name, part] : parts_) fold_constant(name);
  for (const auto& [name, part] : parts_) add_constant_source(name);
  drop_closing_delays();
  const double step = *(graph_.dt = dt.value_or(usual_time_step(graph_)));
  for (auto& [name, node] : graph_.nodes) {
    for (auto& [key, values] : node.parameters) {
      const bool is_time = key.starts_with("tau") || key == "delay";
      const bool is_rate = key == "r" && node.type.starts_with('I');
      for (double& value : values.numbers) value = is_time ? value * step : is_rate ? value / step : value;
    }
  }
  return std::move(graph_);
}

}  // namespace ganglion::exchange::to_nir
