// Work that is not one chain. What depends on a signal on the device is a conditional node in a graph, and otherwise
// the host asks. Independent work forks in a graph, and otherwise runs in turn.
#pragma once

#include <deque>

#include "engine/cuda/gpu.hpp"

namespace ganglion::cuda {

class Branches {
 public:
  explicit Branches(Gpu& gpu) : gpu_(gpu) {}

  // `body` must outlive a capture.
  void enqueue(const std::byte* signal, const Action& body);

  void enqueue_side_by_side(std::span<const Action> strands);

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
