#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"
#include "kernels/core/attention.hpp"
#include "kernels/layers/attention_cache.hpp"

namespace ganglion::tasks {

// Rotary positions for the first `count` values of each time step.
struct Rotation {
  Flow input;
  Flow output;
  BlockRef turns;
  int count;
  int head_size;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

// The deltas of `queries` and `pairs` are replaced. See kernels::AttentionShape for the two.
struct Attention {
  kernels::AttentionShape shape;
  Flow queries;
  Flow pairs;
  BlockRef lengths;
  Flow mixed;
  BlockRef log_totals;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

// Counts the time steps of a layer that takes one in each step.
struct TimeSteps {
  BlockRef reset;
  BlockRef steps;
  BlockRef slot;
  BlockRef filled;
  BlockRef overflow;  // empty if the oldest slot is simply used again
  int slots;

  void execute(Commands& commands) const;
};

struct CachedAttention {
  kernels::CacheShape shape;
  TimeSteps time;
  Flow queries;
  Flow pairs;
  BlockRef turns;
  Flow cache;  // its delta gathers the gradients of a window's later steps
  Flow scores;
  Flow shares;
  Flow mixed;

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
