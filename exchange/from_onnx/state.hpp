// The state that an export made into inputs and outputs goes back inside: into its recurrent layer, or else a Delay.
#pragma once

#include "exchange/from_onnx/translation.hpp"

namespace ganglion::exchange {

// Marks each LSTM, GRU and RNN that starts where it ended in the call before, and drops the outputs of its state.
onnx::Model with_state_in_layers(onnx::Model model);

// Makes the layer stateful and wires its reset, if the operation is so marked.
void keep_state_in(const std::string& layer, const Operation& operation);

bool is_state(const onnx::Graph& graph, const std::string& input);

// If the input gives recurrent layers their first state, the axis on which those have the batch.
std::optional<int> batch_axis_of_first_state(const onnx::Graph& graph, const std::string& input);

// The input whose next value this output is, or else nothing.
std::string state_before(const onnx::Graph& graph, const std::string& output);

Source add_delay(Blueprint& blueprint, const onnx::Port& port, const BatchGuess& guess, const Shape& sample);
void feed_delay(Blueprint& blueprint, const Source& delay, const Source& next);

}  // namespace ganglion::exchange
