// Puts an ONNX graph together. Tensors are passed around by name.
#pragma once

#include <functional>
#include <set>

#include "engine/runtime/simulation.hpp"
#include "formats/models/onnx.hpp"

namespace ganglion::exchange {

constexpr std::string_view beyond_fp32 =
    "its numbers need more digits than a model's fp32 has, as Unix times do; subtract an offset in the data, and train "
    "again";

using Names = std::vector<std::string>;

class GraphWriter {
 public:
  // The names of what follows start with this.
  void enter(const std::string& scope) { scope_ = scope; }

  std::string add(const std::string& type, const Names& inputs, const onnx::Attributes& attributes = {}) {
    return add_with_outputs(type, inputs, attributes, 1)[0];
  }

  std::string store(const std::string& name, const Shape& shape, std::span<const float> values);
  std::string number(double value);
  std::string integer(std::int64_t value);
  std::string integers(const Shape& values);
  std::string cast(const std::string& tensor, onnx::Kind to);

  // The batch stays as it is.
  std::string reshaped(const std::string& tensor, Shape sample);
  std::string range(const std::string& tensor, std::int64_t axis, std::int64_t first, std::int64_t end);

  // Runs `step` along axis 1 of the sequences. It gets the states and then a time step of each sequence, and returns
  // the new states and then its results. These come back as the last states, and a sequence for each result.
  Names scan(const Names& starts, const Names& sequences, const std::function<Names(const Names&)>& step);

  Names add_with_outputs(const std::string& type, const Names& inputs, const onnx::Attributes& attributes, int outputs);

  // What lasts from call to call. It becomes an input, and `next` an output.
  struct State {
    std::string name;
    Shape shape;
    std::string next;
    bool is_shared = false;  // by all rows, so its first axis is not free
  };

  std::vector<State> states;
  onnx::Graph graph;
  bool takes_one_row = false;  // since a node is written for just that

 private:
  std::string fresh_name() { return fmt::format("{}:{}", scope_, ++count_); }
  std::string store(onnx::Tensor tensor);

  std::string scope_;
  int count_ = 0;
};

// One block of one node while it is exported.
struct Exported {
  GraphWriter& writer;
  Simulation& simulation;
  const Node& node;
  const NodeResults& results;
  const Block& block;
  Names inputs;  // empty where a port is not wired or does not matter
  std::vector<Shape> input_shapes;
  std::set<std::string>& warnings;

  const Properties& properties() const { return node.properties; }
  std::int64_t channel_axis() const { return block.holds_images() ? 1 : std::ssize(block.shape) - 1; }
  std::string choice(const std::string& property) const;

  // Of the layer that owns them, if they are shared.
  std::string address_of(const std::string& weight) const;
  Array values(const std::string& weight) const { return simulation.read(address_of(weight)); }
  std::string weight(const std::string& name, const Shape& shape = {}) const;

  // A row is a vector, a time step or a whole image.
  std::string as_rows(std::size_t port) const;

  // The value of a signal for each row, with `rank` axes.
  std::string along_rows(std::size_t port, std::size_t rank) const;

  // The node's states of these names as the step finds them, which is after its `reset`.
  Names states(const Names& names, const Shape& shape) const;
  void keep(const std::string& state, const std::string& next) const;

  std::string activated(const std::string& tensor) const;

  // By the blocks `prefix`weights and, if wanted, `prefix`bias.
  std::string linear(const std::string& rows, const std::string& prefix, bool with_bias) const;

  // By the stored statistics. The last axis has the channels.
  std::string normalized(const std::string& rows, const std::string& prefix) const;
};

// How a type of node is written in ONNX. A type without one is refused.
struct Exporter {
  std::string type;
  std::function<std::string(const Exported&)> write;
  std::string block = "output";                 // the one that it can write, or empty for any
  std::function<void(const Exported&)> finish;  // once every node is written, for a node that may close a cycle
};

using Exporters = std::vector<Exporter>;

Exporters layer_exporters();
Exporters attention_exporters();
Exporters recurrent_exporters();
Exporters maths_exporters();
Exporters memory_exporters();
Exporters agent_exporters();

// The blocks that hold the next action of each world.
std::vector<BlockId> actions_of(const Model& model);

// Whether a policy's choice is the same without this port, as it is without a mask that allows everything.
bool acts_without(const Model& model, const Node& node, std::size_t port);

// Of a recurrent layer's state.
bool lasts_between_steps(const Model& model, const Node& layer);

// A block of a Dataset as the model takes it, which is as the file has it, and the tensor that the nodes read.
struct DataInput {
  Shape shape;
  std::string prepared;
};

DataInput add_data_input(const Exported& it, const DataRecipe& recipe);

// A formula as an Expression has them.
std::string add_formula(GraphWriter& writer, const std::string& formula,
                        const std::map<std::string, std::string>& names);

// One operator or function of such a formula.
std::string add_function(GraphWriter& writer, const std::string& name, Names arguments);

// Without the batch axis.
inline Shape sample_of(const Shape& shape) { return {shape.begin() + 1, shape.end()}; }

}  // namespace ganglion::exchange
