// Convolutions by cuDNN's graph API.
#pragma once

#include <memory>

#include "engine/cuda/gpu.hpp"
#include "engine/ir/command.hpp"

namespace ganglion::cuda {

// Whether this program was built with cuDNN's headers, and can load it.
bool has_dnn();

struct ConvolutionAddresses {
  std::byte* images;
  std::byte* weights;
  std::byte* maps;
};

class Dnn {
 public:
  Dnn(Gpu& gpu, Precision precision);
  ~Dnn();
  Dnn(const Dnn&) = delete;
  Dnn& operator=(const Dnn&) = delete;

  // The action must not outlive this, nor run before choose_engines.
  Action bind(const Command& command, ConvolutionAddresses at);

  // For all that has been bound. It comes when the blocks have their memory, since the workspace gets what is left.
  void choose_engines();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ganglion::cuda
