// Stands in for dnn/ in a build without cuDNN's headers. No plan then holds a Convolve.
#include "engine/cuda/libraries/dnn.hpp"

namespace ganglion::cuda {

struct Dnn::State {};

bool has_dnn() { return false; }

Dnn::Dnn(Gpu& /*gpu*/, Precision /*precision*/) {}

Dnn::~Dnn() = default;

Action Dnn::bind(const Command& command, ConvolutionAddresses /*at*/) {
  throw std::logic_error(command.task + " needs cuDNN");
}

void Dnn::choose_engines() {}

}  // namespace ganglion::cuda
