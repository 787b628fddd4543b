// The types of kernels/core/convolution.cuh for a Convolve.
#pragma once

#include "engine/cuda/codegen/job_source.hpp"

namespace ganglion::cuda {

// An expression for the Patches that it reads.
std::string patches_of(const Command& command, const JobContext& context);

// The MatrixTile whose results are a band's tile.
struct ConvolutionTile {
  std::string type;
  std::string weights;  // its second operand
  int shared_floats;
};

ConvolutionTile convolution_tile(const Command& command, const JobContext& context);

}  // namespace ganglion::cuda
