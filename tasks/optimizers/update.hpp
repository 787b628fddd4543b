#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"
#include "kernels/optimizers/schedule.hpp"

namespace ganglion::tasks {

enum class Method { sgd, rmsprop, adadelta, adam, adamw };

// A network's settings, and the few blocks that all of its updates read. A limit of 0 is none.
struct Optimizer {
  Method method = Method::sgd;
  float momentum = 0;
  double beta1 = 0;
  double smoothing = 0;  // of the squared gradient
  float epsilon = 0;
  float l1 = 0;
  float l2 = 0;
  float weight_decay = 0;
  float clip_norm = 0;
  float clip_value = 0;

  BlockRef rate;
  BlockRef step_size;
  BlockRef deviation_scale;
  BlockRef squared_norm;

  bool is_adam() const { return method == Method::adam || method == Method::adamw; }

  // Whether a weight whose gradient is 0 stays as it is, and no gradient is looked at before.
  bool is_plain_sgd() const {
    return method == Method::sgd && momentum == 0 && l1 == 0 && l2 == 0 && clip_norm == 0 && clip_value == 0;
  }
};

struct ScheduleRate {
  Optimizer optimizer;
  BlockRef base_rate;
  BlockRef updates;
  kernels::RateSchedule curve;
  int warmup_steps;
  int decay_steps;
  float decay_factor;
  float final_rate;

  void execute(Commands& commands) const;
};

// Adds one gradient's share to the squared norm of them all.
struct MeasureGradient {
  BlockRef gradient;
  BlockRef row_squares;
  BlockRef squared_norm;

  void execute(Commands& commands) const;
};

struct UpdateWeight {
  Optimizer optimizer;
  Flow weight;
  bool penalized;

  // Each method has some of these.
  BlockRef velocity;
  BlockRef mean;
  BlockRef mean_square;
  BlockRef mean_square_step;
  BlockRef direction;

  void execute(Commands& commands) const;
};

}  // namespace ganglion::tasks
