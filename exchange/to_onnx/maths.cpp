#include <algorithm>
#include <numeric>

#include "exchange/to_onnx/writer.hpp"
#include "formats/formula.hpp"

namespace ganglion::exchange {
namespace {

using It = const Exported&;

bool counts_steps(const Formula& formula) {
  return (formula.kind == Formula::Kind::name && formula.name == "step") ||
         std::ranges::any_of(formula.arguments, counts_steps);
}

std::string expression(It it) {
  std::map<std::string, std::string> names;
  for (std::size_t port = 0; port < it.inputs.size(); ++port) names[it.node.input_names[port]] = it.inputs[port];
  if (!names.contains("step") && counts_steps(parse_formula(it.properties().text("formula")))) {
    const std::string runs = it.states({"runs"}, {1, 1})[0];
    it.keep("runs", add_formula(it.writer, "runs + 1", {{"runs", runs}}));
    names["step"] = it.writer.reshaped(runs, Shape(it.block.shape.size() - 1, 1));
  }
  std::string result = add_formula(it.writer, it.properties().text("formula"), names);
  if (!it.properties().has("shape") && !names.empty()) return result;
  Shape shape = it.block.shape;
  shape[0] = 1;
  return it.writer.add("Expand", {result, it.writer.integers(shape)});
}

std::string join(It it) {
  static const std::map<std::string, std::string> operators{
      {"add", "Add"}, {"subtract", "Sub"}, {"multiply", "Mul"}, {"maximum", "Max"}, {"minimum", "Min"}};
  const std::string operation = it.choice("operation");
  if (operation == "concat") return it.writer.add("Concat", it.inputs, {{"axis", it.channel_axis()}});
  std::string total = it.inputs[0];
  for (const std::string& input : std::span(it.inputs).subspan(1))
    total = it.writer.add(operators.at(operation), {total, input});
  return total;
}

std::string part(It it) {
  const std::int64_t axis = it.channel_axis();
  const std::int64_t first = it.results.first_channels.at(it.simulation.model().block_at(it.block.address));
  return it.writer.range(it.inputs[0], axis, first, first + it.block.shape[axis]);
}

std::string transpose(It it) {
  Shape order{0};
  for (const std::int64_t axis : it.properties().sizes("axes")) order.push_back(axis + 1);
  return it.writer.add("Transpose", {it.inputs[0]}, {{"perm", order}});
}

// With `rank` axes, and no greater than the number of time steps.
std::string counted_steps(It it, std::size_t rank) {
  return it.writer.add("Min", {it.along_rows(1, rank), it.writer.number(static_cast<double>(it.input_shapes[0][1]))});
}

std::string last_step(It it) {
  GraphWriter& writer = it.writer;
  const std::int64_t steps = it.input_shapes[0][1];
  if (it.inputs[1].empty()) return writer.reshaped(writer.range(it.inputs[0], 1, -1, steps), sample_of(it.block.shape));
  std::vector<float> counts(steps);
  std::iota(counts.begin(), counts.end(), 1.0F);
  const std::string is_last =
      writer.add("Equal", {writer.store(it.node.address + ".counts", {steps, 1}, counts), counted_steps(it, 3)});
  return writer.add("ReduceSum", {writer.add("Where", {is_last, it.inputs[0], writer.number(0)}), writer.integers({1})},
                    {{"keepdims", std::int64_t{0}}});
}

std::string reverse(It it) {
  GraphWriter& writer = it.writer;
  if (!it.inputs[1].empty()) {
    return writer.add("ReverseSequence", {it.inputs[0], writer.cast(counted_steps(it, 1), onnx::Kind::whole)},
                      {{"batch_axis", std::int64_t{0}}, {"time_axis", std::int64_t{1}}});
  }
  return writer.add("Slice", {it.inputs[0], writer.integers({-1}), writer.integers({-it.block.shape[1] - 1}),
                              writer.integers({1}), writer.integers({-1})});
}

std::string summed_up(GraphWriter& writer, const std::string& kind, const std::string& tensor, std::int64_t axis) {
  static const std::map<std::string, std::string> operators{
      {"mean", "ReduceMean"}, {"max", "ReduceMax"}, {"min", "ReduceMin"}, {"norm", "ReduceL2"}};
  if (kind == "argmax") return writer.cast(writer.add("ArgMax", {tensor}, {{"axis", axis}}), onnx::Kind::real);
  if (kind == "sum") return writer.add("ReduceSum", {tensor, writer.integers({axis})});
  return writer.add(operators.at(kind), {tensor}, {{"axes", Shape{axis}}});
}

std::string reduce(It it) {
  const std::string over = it.choice("over");
  if (over == "batch") return summed_up(it.writer, it.choice("kind"), it.inputs[0], 0);
  return summed_up(
      it.writer, it.choice("kind"),
      over == "all" ? it.writer.add("Reshape", {it.inputs[0], it.writer.integers({1, -1})}) : it.as_rows(0), -1);
}

std::string matmul(It it) {
  Shape order(it.input_shapes[1].size());
  std::iota(order.begin(), order.end(), 0);
  std::reverse(order.end() - 2, order.end());
  const std::string right = it.properties().boolean("transpose")
                                ? it.writer.add("Transpose", {it.inputs[1]}, {{"perm", order}})
                                : it.inputs[1];
  return it.writer.add("MatMul", {order.size() > 2 ? it.inputs[0] : it.as_rows(0), right});
}

std::string distance(It it) {
  const auto total = [&](const char* kind, const char* formula, bool of_images) {
    const std::string terms = add_formula(it.writer, formula, {{"a", it.inputs[0]}, {"b", it.inputs[1]}});
    return summed_up(it.writer, kind, of_images ? it.writer.add("Flatten", {terms}) : terms, -1);
  };
  const bool first_is_image = it.results.is_image(it.input_shapes[0]);
  const bool second_is_image = it.results.is_image(it.input_shapes[1]);
  const bool any_image = first_is_image || second_is_image;
  const std::string kind = it.choice("kind");
  if (kind == "euclidean") return total("norm", "a - b", any_image);
  if (kind != "cosine") return total("sum", kind == "squared" ? "(a - b) * (a - b)" : "abs(a - b)", any_image);
  return add_formula(it.writer, "1 - both / max(first * second, 1e-8)",
                     {{"both", total("sum", "a * b", any_image)},
                      {"first", total("norm", "a", first_is_image)},
                      {"second", total("norm", "b", second_is_image)}});
}

std::string gate(It it) {
  return add_formula(it.writer, "where(when, x, y)",
                     {{"when", it.along_rows(1, it.input_shapes[0].size())},
                      {"x", it.inputs[0]},
                      {"y", it.inputs[2].empty() ? it.writer.number(0) : it.inputs[2]}});
}

}  // namespace

Exporters maths_exporters() {
  return {{"Expression", expression},
          {"Join", join},
          {"Fork", part, ""},
          {"Slice", part},
          {"Reshape", [](It it) { return it.writer.reshaped(it.inputs[0], sample_of(it.block.shape)); }},
          {"Transpose", transpose},
          {"Reverse", reverse},
          {"LastStep", last_step},
          {"Reduce", reduce},
          {"StopGradient", [](It it) { return it.inputs[0]; }},
          {"MatMul", matmul},
          {"Distance", distance},
          {"Gate", gate}};
}

}  // namespace ganglion::exchange
