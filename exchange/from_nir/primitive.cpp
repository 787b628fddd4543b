#include "exchange/from_nir/primitive.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace ganglion::exchange {
namespace {

// The parameters of each type.
const std::map<std::string, std::set<std::string>>& known_types() {
  static const std::set<std::string> convolution{"weight",   "bias",   "stride",     "padding",
                                                 "dilation", "groups", "input_shape"};
  static const std::map<std::string, std::set<std::string>> all{
      {"Input", {"shape"}},
      {"Output", {"shape"}},
      {"Linear", {"weight"}},
      {"Affine", {"weight", "bias"}},
      {"Scale", {"scale"}},
      {"Conv1d", convolution},
      {"Conv2d", convolution},
      {"SumPool2d", {"kernel_size", "stride", "padding"}},
      {"AvgPool2d", {"kernel_size", "stride", "padding"}},
      {"Flatten", {"start_dim", "end_dim", "input_type"}},
      {"Delay", {"delay"}},
      {"Threshold", {"threshold"}},
      {"I", {"r"}},
      {"IF", {"r", "v_threshold", "v_reset"}},
      {"LI", {"tau", "r", "v_leak"}},
      {"LIF", {"tau", "r", "v_leak", "v_threshold", "v_reset"}},
      {"CubaLI", {"tau_syn", "tau_mem", "r", "v_leak", "w_in"}},
      {"CubaLIF", {"tau_syn", "tau_mem", "r", "v_leak", "w_in", "v_threshold", "v_reset"}}};
  return all;
}

// One number serves both sides. A single dimension is the width.
Shape pair_of(const Primitive& it, const std::string& key, std::int64_t least, std::size_t dimensions) {
  const Shape given = it.whole_numbers(key, least);
  if (given.empty() || given.size() > dimensions) refuse("its '{}' has {} numbers", key, given.size());
  return {dimensions == 1 ? least : given.front(), given.back()};
}

Shape padding_of(const Primitive& it, std::size_t dimensions) {
  const auto found = it.node->parameters.find("padding");
  if (found == it.node->parameters.end() || found->second.texts.empty()) {
    const Shape pair = pair_of(it, "padding", 0, dimensions);
    return {pair[0], pair[1], pair[0], pair[1]};
  }
  const std::string& word = found->second.texts[0];
  if (word == "valid") return {0, 0, 0, 0};
  if (word != "same") refuse("its padding is {}, and not a number, 'same' or 'valid'", quoted_start(word));
  if (it.window.stride != Shape{1, 1}) refuse("the padding 'same' needs a stride of 1");
  const std::int64_t rows = it.window.dilation[0] * (it.window.size[0] - 1);
  const std::int64_t columns = it.window.dilation[1] * (it.window.size[1] - 1);
  return {rows / 2, columns / 2, rows - rows / 2, columns - columns / 2};
}

void settle_window(Primitive& it) {
  const std::size_t dimensions = it.type() == "Conv1d" ? 1 : 2;
  while (it.input.size() > dimensions + 1 && it.input[0] == 1) it.input.erase(it.input.begin());
  if (it.input.size() != dimensions + 1)
    refuse("it needs channels and {}, and gets the shape {}", dimensions == 1 ? "a length" : "a height and a width",
           shape_text(it.input));
  NirWindow& window = it.window;
  it.output = it.input;
  if (it.type().starts_with("Conv")) {
    const Shape& weight = it.parameter("weight").shape;
    const std::int64_t groups = pair_of(it, "groups", 1, 1)[1];
    if (weight.size() != dimensions + 2 || weight[1] * groups != it.input[0])
      refuse("its weight of the shape {} in {} does not fit an input of the shape {}", shape_text(weight),
             counted(groups, "group"), shape_text(it.input));
    window.size = {dimensions == 1 ? 1 : weight[2], weight.back()};
    window.dilation = pair_of(it, "dilation", 1, dimensions);
    it.output[0] = weight[0];
  } else {
    window.size = pair_of(it, "kernel_size", 1, dimensions);
    window.dilation = {1, 1};
  }
  window.stride = pair_of(it, "stride", 1, dimensions);
  window.padding = padding_of(it, dimensions);
  for (std::size_t side = 2 - dimensions; side < 2; ++side) {
    std::int64_t& length = it.output[side + dimensions - 1];
    length += window.padding[side] + window.padding[side + 2] - window.dilation[side] * (window.size[side] - 1) - 1;
    if (length < 0) refuse("its window is larger than its input of the shape {}", shape_text(it.input));
    length = length / window.stride[side] + 1;
  }
}

void settle_flatten(Primitive& it) {
  if (it.node->parameters.contains("input_type")) {
    const Shape declared = it.whole_numbers("input_type", 1);
    if (without_ones(declared) != without_ones(it.input))
      refuse("it takes the shape {}, and gets {}", shape_text(declared), shape_text(it.input));
    it.input = declared;
  }
  const std::int64_t rank = std::ssize(it.input);
  const auto axis = [&](const std::string& key) {
    const Shape given = it.whole_numbers(key, -rank);
    if (given.size() != 1 || given[0] >= rank) refuse("its '{}' is no axis of the shape {}", key, shape_text(it.input));
    return (given[0] + rank) % rank;
  };
  const std::int64_t first = axis("start_dim");
  const std::int64_t last = axis("end_dim");
  if (first > last) refuse("its 'start_dim' lies after its 'end_dim'");
  it.output = it.input;
  it.output.erase(it.output.begin() + first, it.output.begin() + last);
  it.output[first] = element_count({it.input.begin() + first, it.input.begin() + last + 1});
}

void settle_matrix(Primitive& it) {
  const Shape& weight = it.parameter("weight").shape;
  if (weight.size() < 2 || element_count({weight.begin(), weight.end() - 2}) != 1)
    refuse("its weight has the shape {}, and must be one matrix", shape_text(weight));
  if (without_ones(it.input) != without_ones({weight.back()}))
    refuse("its weight of the shape {} does not fit an input of the shape {}", shape_text(weight),
           shape_text(it.input));
  it.input = {weight.back()};
  it.output = {weight[weight.size() - 2]};
}

}  // namespace

Primitive::Primitive(std::string name, const nir::Node& node, const Shape& given)
    : name(std::move(name)), node(&node), input(given), output(given) {
  if (type() == "Input") input = output = whole_numbers("shape", 1);
  if (input.empty()) input = output = {1};
  if (type() == "Output" && element_count(whole_numbers("shape", 1)) != element_count(input))
    refuse("it has the shape {}, and gets {}", shape_text(whole_numbers("shape", 1)), shape_text(input));
  if (type() == "Flatten") settle_flatten(*this);
  if (is_linear()) settle_matrix(*this);
  if (type().starts_with("Conv") || type().ends_with("Pool2d")) settle_window(*this);
  if (type() == "Delay") parameter("delay");
  limits::require_memory(element_count(output) * sizeof(double), "its output");
}

const hdf5::Dataset& Primitive::parameter(const std::string& key) const {
  const auto found = node->parameters.find(key);
  if (found == node->parameters.end()) refuse("it has no '{}'", key);
  const hdf5::Dataset& values = found->second;
  if (!values.texts.empty() || (values.numbers.empty() && key != "shape")) refuse("its '{}' holds no numbers", key);
  if (!std::ranges::all_of(values.numbers, [](double value) { return std::isfinite(static_cast<float>(value)); }))
    refuse("its '{}' holds values that are not finite", key);
  return values;
}

Shape Primitive::whole_numbers(const std::string& key, std::int64_t least) const {
  Shape numbers;
  for (const double value : parameter(key).numbers) {
    if (value != std::floor(value) || value < static_cast<double>(least) || value > INT32_MAX)
      refuse("its '{}' holds {}, and needs whole numbers from {} up", key, value, least);
    numbers.push_back(static_cast<std::int64_t>(value));
  }
  return numbers;
}

std::vector<double> Primitive::each(const std::string& key) const {
  std::vector<double> values(element_count(output), key == "w_in" ? 1 : 0);
  if ((key == "w_in" || key == "v_reset") && !node->parameters.contains(key)) return values;
  const hdf5::Dataset& given = parameter(key);
  if (without_ones(given.shape) == without_ones(output)) return given.numbers;
  // By NumPy's rule, as one threshold for each channel would be.
  Shape shape = given.shape;
  while (shape.size() > output.size() && shape[0] == 1) shape.erase(shape.begin());
  if (shape.size() < output.size()) shape.insert(shape.begin(), output.size() - shape.size(), 1);
  if (!std::ranges::equal(shape, output, [](std::int64_t own, std::int64_t full) { return own == 1 || own == full; }))
    refuse("its '{}' has the shape {}, and its values have {}", key, shape_text(given.shape), shape_text(output));
  for (std::int64_t index = 0; index < std::ssize(values); ++index) {
    std::int64_t place = 0;
    std::int64_t inner = std::ssize(values);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      inner /= output[axis];
      place = place * shape[axis] + index / inner % shape[axis];
    }
    values[index] = given.numbers[place];
  }
  return values;
}

void require_known_nodes(const nir::Graph& graph) {
  std::vector<std::string> unknown;
  for (const auto& [name, node] : graph.nodes) {
    const auto known = known_types().find(node.type);
    if (known == known_types().end()) {
      unknown.push_back(fmt::format("the {} {}", quoted_start(node.type), quoted_start(name)));
      continue;
    }
    for (const auto& [key, values] : node.parameters) {
      if (!known->second.contains(key))
        refuse("the {} {} has the unknown parameter {}", node.type, quoted_start(name), quoted_start(key));
    }
  }
  if (!unknown.empty()) refuse("Ganglion has no counterpart of {}", list_text(unknown));
}

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

}  // namespace ganglion::exchange
