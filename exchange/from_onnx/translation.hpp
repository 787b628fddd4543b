// One attempt at a model, with one idea of where its batch lies.
#pragma once

#include "exchange/from_onnx/operation.hpp"
#include "exchange/importers.hpp"

namespace ganglion::exchange {

// Those that lead to an output. Throws an InputError that lists every operator among them that we lack.
std::vector<const onnx::Node*> needed_nodes(const onnx::Graph& graph);

struct BatchGuess {
  int axis;           // of the inputs, or no_batch_axis to take each whole as one sample
  std::int64_t size;  // with 1, no operator can mix rows, so the axis is not followed
};

class Translation {
 public:
  // `samples` gives the inputs' sizes where they leave them free.
  Translation(const onnx::Model& model, BatchGuess guess, SampleShapes samples)
      : model_(model), guess_(guess), samples_(std::move(samples)) {}

  // Throws an InputError.
  Blueprint run(const std::vector<const onnx::Node*>& nodes);

  std::size_t nodes_done() const { return nodes_done_; }

 private:
  void add_input(const onnx::Port& port);
  Shape settle_sizes(const onnx::Port& port, Shape sample);
  Value value_of(const std::string& name);
  void translate(const onnx::Node& node);
  void add_output(const onnx::Port& port);

  const onnx::Model& model_;
  BatchGuess guess_;
  SampleShapes samples_;
  std::string guessed_sizes_;  // a likely cause of an error
  Blueprint blueprint_;
  std::map<std::string, Value> values_;
  std::map<std::string, int> readers_;
  std::size_t nodes_done_ = 0;
  bool has_real_result_ = false;
};

}  // namespace ganglion::exchange
