// Work that depends on a signal on the device. In a graph it is a conditional node, and otherwise the host asks.
#pragma once

#include <deque>

#include "engine/cuda/gpu.hpp"

namespace ganglion::cuda {

class Branches {
 public:
  explicit Branches(Gpu& gpu) : gpu_(gpu) {}

  // `body` must outlive a capture.
  void enqueue(const std::byte* signal, const Action& body);

  // What `action` puts on the stream, as a graph that the caller destroys.
  CUgraph capture(const Action& action);

 private:
  struct Body {
    CUgraph graph;
    const Action* action;
  };

  void add_conditional_node(const std::byte* signal, const Action& body);

  Gpu& gpu_;
  bool capturing_ = false;
  std::deque<Body> unfilled_;
};

}  // namespace ganglion::cuda
