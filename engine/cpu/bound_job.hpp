// A job with real addresses, ready to run on any of its regions.
#pragma once

#include <optional>

#include "engine/cpu/gathered_operand.hpp"
#include "engine/cpu/gemm/packed_operands.hpp"
#include "engine/runtime/devices/workspace.hpp"

namespace ganglion::cpu {

// Whether the job makes scaled lines that nothing else wants, and subtracts them. That takes a single pass.
bool subtracts_scaled_lines(const Job& job);

class BoundJob {
 public:
  // `largest` is the largest region that it will be given.
  BoundJob(const Job& job, Region largest, Workspace& workspace, const Shifts& shifts);

  // Adds those that it will read to `copies`.
  void use_packed(PackedOperands& packed, std::set<PackedOperands::Copy*>& copies);
  void run(Region region) const;

 private:
  // An operand whose block nothing outside the job reads. Every region uses the same few cache lines for it.
  struct Temporary {
    std::size_t position;  // of its view
    std::ptrdiff_t offset;
  };

  struct BatchLayouts {
    StridedLayout a;
    StridedLayout b;
    StridedLayout result;
  };

  struct Step {
    CpuLoops kernel;
    int columns;
    std::vector<std::byte> arguments;
    std::optional<Product> product;
    std::optional<BatchLayouts> batch;  // a region's rows then count through all of its results
    std::vector<Temporary> temporaries;
    std::vector<GatheredOperand> gathered;
  };

  static Step bind_scaled_lines(const Job& job, Workspace& workspace, const Shifts& shifts);
  void multiply_batch(const Step& step, Region region) const;
  float* origin_of(const Temporary& temporary, Region region) const;
  void point_at_temporaries(const Step& step, Region region, std::byte* arguments) const;
  void run_with_temporaries(const Step& step, Region region) const;
  void run_with_gathers(const Step& step, Region region) const;

  std::vector<Step> steps_;
  int pitch_ = 0;  // of the temporaries
  Vectors vectors_ = widest_vectors();
};

}  // namespace ganglion::cpu
