#pragma once

#include <vector>

#include "engine/ir/commands.hpp"
#include "engine/model/ranks.hpp"

namespace ganglion::tasks {

// Fills each output with the next rows of its samples: the test samples, in their order, during evaluation.
struct NextBatch {
  struct Rows {
    BlockRef values;
    int pitch = 0;
    BlockRef places;  // with `categories` as for kernels::GatherOneHot; empty unless there are one-hot columns
    BlockRef categories;
    BlockRef picks;  // empty unless the values also hold other parts' rows
  };

  struct Part {
    Rows training;
    Rows test;  // may be empty
    BlockRef output;
    float scale = 1;
    BlockRef mean;  // empty unless it is standardized
    BlockRef deviation;
    int run = 1;
    BlockRef offset;  // empty unless the rows are stored less one
    BlockRef mean_remainder;
  };

  std::vector<Part> parts;
  BatchShare share;
  int samples;
  int test_samples;
  BlockRef position;
  BlockRef shuffle_key;  // empty to keep the order

  void execute(Commands& commands) const;
};

}  // namespace ganglion::tasks
