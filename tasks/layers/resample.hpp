#pragma once

#include "engine/ir/commands.hpp"
#include "engine/model/flow.hpp"
#include "kernels/layers/resample.hpp"

namespace ganglion::tasks {

struct Resample {
  kernels::SampledGrid sampler;
  Flow input;
  Flow placement;  // may be empty
  Flow output;

  void forward(Commands& commands) const {
    commands.launch(kernels::Resample{input.value, placement.value, output.value, sampler}, output.value);
  }

  void backward(Commands& commands) const {
    if (input.delta)
      commands.launch(kernels::ResampleBackward{output.delta, placement.value, input.delta, sampler}, input.value);
    if (!placement.delta) return;
    commands.launch(kernels::PlacementBackward{input.value, placement.value, output.delta, placement.delta, sampler},
                    output.value);
  }
};

}  // namespace ganglion::tasks
