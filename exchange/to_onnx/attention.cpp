// Attention and positions. Opset 17 has no operator for them, so they are spelled out in the way that runtimes fuse.
#include <cmath>
#include <limits>
#include <numeric>

#include "base/error.hpp"
#include "exchange/to_onnx/writer.hpp"

namespace ganglion::exchange {
namespace {

using It = const Exported&;

enum AttentionPort { queries_port, context_port, length_port };

Shape time_steps(std::int64_t count) {
  Shape steps(count);
  std::iota(steps.begin(), steps.end(), 0);
  return steps;
}

// Of [batch, heads, time, size].
std::string rotated(It it, const std::string& heads, std::int64_t steps, std::int64_t size) {
  const std::int64_t half = size / 2;
  std::vector<float> cosines;
  std::vector<float> sines;
  for (std::int64_t step = 0; step < steps; ++step) {
    for (std::int64_t feature = 0; feature < size; ++feature) {
      const double exponent = -static_cast<double>(feature % half) / static_cast<double>(half);
      const double angle =
          static_cast<double>(step) * std::pow(it.properties().precise_number("rotary_base"), exponent);
      cosines.push_back(static_cast<float>(std::cos(angle)));
      sines.push_back(static_cast<float>(feature < half ? -std::sin(angle) : std::sin(angle)));
    }
  }
  GraphWriter& writer = it.writer;
  const std::string partners = writer.add(
      "Concat", {writer.range(heads, 3, half, size), writer.range(heads, 3, 0, half)}, {{"axis", std::int64_t{3}}});
  return add_formula(writer, "x * cosines + partners * sines",
                     {{"x", heads},
                      {"partners", partners},
                      {"cosines", writer.store(it.node.address + ".cosines", {steps, size}, cosines)},
                      {"sines", writer.store(it.node.address + ".sines", {steps, size}, sines)}});
}

std::string shares_of(It it, std::string scores, std::int64_t queries, std::int64_t keys) {
  GraphWriter& writer = it.writer;
  const auto hide_unless = [&](const std::string& is_seen) {
    scores = writer.add("Where", {is_seen, scores, writer.number(-std::numeric_limits<double>::infinity())});
  };
  if (it.properties().boolean("causal")) {
    const std::string column = writer.add("Unsqueeze", {writer.integers(time_steps(queries)), writer.integers({1})});
    hide_unless(writer.add("LessOrEqual", {writer.integers(time_steps(keys)), column}));
  }
  if (it.inputs[length_port].empty()) return writer.add("Softmax", {scores});
  const std::string length = it.along_rows(length_port, 4);
  hide_unless(writer.add("Less", {writer.cast(writer.integers(time_steps(keys)), onnx::Kind::real), length}));
  const std::string sees_any = writer.add("Greater", {length, writer.number(0)});
  return writer.add("Where", {sees_any, writer.add("Softmax", {scores}), writer.number(0)});
}

std::string attention(It it) {
  GraphWriter& writer = it.writer;
  const std::int64_t width = it.block.shape.back();
  const std::int64_t heads = it.properties().long_integer("heads");
  const std::int64_t size = width / heads;
  const AttentionPort context = it.inputs[context_port].empty() ? queries_port : context_port;
  if (it.input_shapes[context].size() != 3)
    refuse("it keeps a cache of time steps; export a project that gives it sequences, with the same weights");
  const auto steps_at = [&](AttentionPort port) { return element_count(sample_of(it.input_shapes[port])) / width; };
  const auto reordered = [&](const std::string& tensor, const Shape& order) {
    return writer.add("Transpose", {tensor}, {{"perm", order}});
  };
  const auto projected = [&](AttentionPort port, std::int64_t third, bool may_turn) {
    const auto part = [&](const char* name) {
      return writer.range(it.weight(name), 0, third * width, (third + 1) * width);
    };
    const std::string product = writer.add("MatMul", {it.inputs[port], reordered(part("input_weights"), {1, 0})});
    const std::int64_t steps = steps_at(port);
    const std::string apart = reordered(
        writer.reshaped(writer.add("Add", {product, part("input_bias")}), {steps, heads, size}), {0, 2, 1, 3});
    return may_turn && it.properties().boolean("rotary") ? rotated(it, apart, steps, size) : apart;
  };
  const std::string products =
      writer.add("MatMul", {projected(queries_port, 0, true), reordered(projected(context, 1, true), {0, 1, 3, 2})});
  const std::string scores = writer.add("Mul", {products, writer.number(1 / std::sqrt(static_cast<double>(size)))});
  const std::string mixed = writer.add(
      "MatMul", {shares_of(it, scores, steps_at(queries_port), steps_at(context)), projected(context, 2, false)});
  return it.linear(writer.reshaped(reordered(mixed, {0, 2, 1, 3}), sample_of(it.block.shape)), "output_", true);
}

std::string positions(It it) {
  GraphWriter& writer = it.writer;
  if (it.block.shape.size() == 3)
    return writer.add("Add", {it.inputs[0], writer.range(it.weight("weights"), 0, 0, it.block.shape[1])});
  const std::string steps = it.states({"steps"}, {it.block.shape[0], 1})[0];
  it.keep("steps", add_formula(writer, "steps + 1", {{"steps", steps}}));
  const std::string index = writer.cast(writer.reshaped(steps, {}), onnx::Kind::whole);
  return writer.add("Add", {it.inputs[0], writer.add("Gather", {it.weight("weights"), index})});
}

}  // namespace

Exporters attention_exporters() { return {{"Attention", attention}, {"Positions", positions}}; }

}  // namespace ganglion::exchange
